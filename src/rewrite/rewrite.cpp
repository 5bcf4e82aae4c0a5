#include "rewrite/rewrite.hpp"

#include "eventlog/definitions.hpp"
#include "eventlog/renumberer.hpp"

namespace evtool {
namespace {

// A layout grows at its end, so the longest holds the others.
void unite(Header& united, const Log& log) {
  for (const Header& header : log.headers()) {
    const bool clashes = united.find(200) != nullptr && header.find(200) != nullptr &&
                         WortmannEvent::applies(united, {}) != WortmannEvent::applies(header, {});
    if (clashes)
      throw Error(log.name() +
                  ": a profiling branch and the non-moving collector use the same event ids, so "
                  "their logs cannot be combined");
    for (const EventType& type : header.types) {
      if (united.declare(type)) continue;
      u16& size = std::ranges::find(united.types, type.id, &EventType::id)->size;
      size = std::max(size, type.size);
    }
  }
  // The renumberer writes the usual stop codes, which this declaration announces.
  if (united.find(UserMarker::info.id) != nullptr)
    united.declare(declaration(kind_of<HackBugT9003>));
}

struct HighestId {
  void on(const RawEvent& /*raw*/, const Frame& e) {
    raise(std::max(e.frame.value, e.binary.value));
  }
  void on(const RawEvent& /*raw*/, const Stack& e) {
    raise(e.stack + static_cast<u32>(e.frames.size()));
  }
  void on(const RawEvent& /*raw*/, const StringDef& e) { raise(e.string); }
  void raise(u32 id) { highest = std::max(highest, id); }
  u32 highest = 0;
};

// A forked child's times count from the machine's start, and so does its origin.
u64 beginning_unix_ns(Log& log) {
  constexpr u64 longest_start_up_ns = 10'000'000'000;
  const u64 origin_ns = log.survey().start_unix_ns.value_or(0);
  return origin_ns + (log.extent().start_ns > longest_start_up_ns ? log.extent().start_ns : 0);
}

}  // namespace

u64 cut_log(Log& log, const EventCriteria& criteria, ByteSink& sink) {
  EventFilter filter(criteria, nullptr);
  log.keep();
  log.select(Scope::all_processes);
  log.scan();
  const Interval window = log.window();
  const bool one_layout = log.headers().size() == 1;
  Header header = one_layout ? log.headers()[0] : Header{};
  if (!one_layout) unite(header, log);
  const bool starts_late = window.start_ns != 0;
  if (starts_late) header.declare(declaration(kind_of<Excerpt>));
  if (!log.diagnostics().complete()) header.declare(partial_source_type());

  Writer writer(sink, header);
  Renumberer adapter;
  u64 written = 0;
  Watcher copy{[&](RawEvent event) {
    const bool chosen = filter.allows(event) && window.contains(event.time_ns);
    if (!chosen && !((lifetime_of(event) != Lifetime::none || event.kind == kind_of<Loss>)&&(
                       event.time_ns <= window.end_ns || may_come_late(event.kind))))
      return;
    event.time_ns = std::min(event.time_ns, window.end_ns);
    one_layout ? writer.write(event) : void(adapter.write(event, {event.process}, writer));
    ++written;
  }};
  log.scan(copy);
  if (starts_late) writer.write(window.start_ns, {}, Excerpt{});
  writer.finish();
  return written;
}

std::vector<std::string> merge_logs(std::span<Log> logs, ByteSink& sink) {
  Header header;
  std::vector<std::string> without_clock;
  u64 base_unix_ns = ~u64{0};
  for (Log& log : logs) {
    if (log.survey().start_unix_ns) base_unix_ns = std::min(base_unix_ns, beginning_unix_ns(log));
    if (!log.survey().start_unix_ns) without_clock.push_back(log.name());
    unite(header, log);
    if (!log.diagnostics().complete()) header.declare(partial_source_type());
  }
  header.declare(block_process_type());

  Writer writer(sink, header);
  Renumberer numbers;
  u32 processes = 0;
  u32 table_base = 0;
  bool has_recording = false;
  for (Log& log : logs) {
    const Survey& survey = log.survey();
    const auto shift_ns =
        static_cast<std::int64_t>(survey.start_unix_ns.value_or(base_unix_ns) - base_unix_ns);
    std::map<u32, u32> renumbered;
    for (const auto& entry : survey.processes) renumbered[entry.first] = ++processes;
    HighestId ids;
    Watcher copy{[&](const RawEvent& event) {
      if (event.kind != kind_of<Recording>)
        return void(
            numbers.write(event, {renumbered[event.process], shift_ns, table_base}, writer));
      auto recording = decode<Recording>(event.payload);
      if (!recording || std::exchange(has_recording, true)) return;
      recording->start_unix_ns = base_unix_ns;
      writer.write(0, {}, *recording);
    }};
    log.scan(copy, ids);
    table_base += ids.highest;
  }
  writer.finish();
  return without_clock;
}

}  // namespace evtool
