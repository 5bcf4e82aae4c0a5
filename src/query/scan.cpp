#include "query/scan.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace evtool::query {
namespace {

std::string describe_loss(const LossTotals& loss) {
  std::vector<std::string> parts;
  if (loss.samples != 0) parts.push_back("lost " + counted(loss.samples, "sample"));
  if (loss.collections != 0) parts.push_back("lost " + counted(loss.collections, "collection"));
  if (loss.throttles != 0)
    parts.push_back("was throttled by the kernel " + counted(loss.throttles, "time"));
  return "the recording " + join(parts, " and ");
}

}  // namespace

struct Scanner::FactReader {
  void on(const RawEvent& raw, const Sampling& e) {
    std::optional<SamplingRate>& rate = result.processes[raw.process].sampling;
    if (e.period == 0 && rate) return;  // A pause does not change what a sample stands for.
    rate = SamplingRate{std::string(e.method), std::string(e.event), e.period};
  }
  void on(const RawEvent& raw, const Loss& e) {
    LossTotals& loss = result.processes[raw.process].loss;
    loss.samples += e.samples;
    loss.collections += e.collections;
    if (e.samples + e.collections != 0) note_first_loss(raw);
    if (e.event_bytes == 0) return;
    // The recorder writes 1 where it cannot know how much is missing.
    found.add(raw.offset,
              e.event_bytes == 1
                  ? std::string("some of the RTS's events could not be recorded")
                  : fmt::format("{} bytes of the RTS's events were lost while recording",
                                e.event_bytes.value));
  }
  void on(const RawEvent& raw, const Throttle& e) {
    result.processes[raw.process].loss.throttles += e.count;
    note_first_loss(raw);
  }
  void on(const RawEvent& raw, const StillRunning& /*e*/) {
    found.add(
        raw.offset,
        "a process was still running when the recording ended; `record --wait-all` waits for it");
  }
  void on(const RawEvent& raw, const CpuTime& e) {
    std::optional<CpuTotals>& cpu = result.processes[raw.process].cpu;
    if (!cpu) cpu.emplace();
    cpu->cpu_ns += e.cpu_ns;
    cpu->unsampled_ns += e.unsampled_ns;
    cpu->unsampled_ns -= std::min(cpu->unsampled_ns, e.sampled_late_ns.value);
  }
  void on(const RawEvent& /*raw*/, const RecordingCost& e) {
    if (!result.cost) result.cost.emplace();
    result.cost->recorder_ns += e.recorder_ns;
    result.cost->handler_ns += e.handler_ns;
  }
  void on(const RawEvent& raw, const Excerpt& /*e*/) {
    std::optional<u64>& from_ns = result.processes[raw.process].excerpt_from_ns;
    from_ns = std::max(from_ns.value_or(0), raw.time_ns);
  }
  void on(const RawEvent& raw, const ExcerptEnd& e) {
    std::optional<u64>& until_ns = result.processes[raw.process].excerpt_until_ns;
    until_ns = std::min(until_ns.value_or(e.until_ns), e.until_ns.value);
  }
  void on(const RawEvent& raw, const RecordingGap& e) {
    result.has_gaps = true;
    found.add(raw.offset,
              e.from_ns == e.to_ns
                  ? std::string(partial_source_message)
                  : fmt::format("none of the merged pieces covers {} to {} of the run",
                                human_time(e.from_ns.value), human_time(e.to_ns.value)));
  }
  void on(const RawEvent& raw, const ProcessGroup& e) {
    const u64 last = std::min<u64>(u64{raw.process} + e.processes, ~u32{0});
    result.groups[raw.process] = {raw.process + 1, static_cast<u32>(last)};
  }

  void note_first_loss(const RawEvent& raw) {
    if (!first_loss_offset) first_loss_offset = raw.offset;
  }

  ScanResult& result;
  Diagnostics& found;
  std::optional<u64>& first_loss_offset;
};

Scanner::Scanner(const LogView& view) : view_(view), fact_kinds_(kinds_wanted_by<FactReader>()) {
  result_.log_name = view.log.name();
  result_.imported = view.log.imported();
  result_.window = view.window;
  result_.choice_note = view.choice_note;
}

void Scanner::take_fact(const RawEvent& event) {
  FactReader reader{result_, found_, first_loss_offset_};
  dispatch(event, reader);
}

// Inner groups have higher numbers, so going down lets the nearest group's rate win.
void Scanner::share_group_facts() {
  auto& processes = result_.processes;
  for (auto group = result_.groups.rbegin(); group != result_.groups.rend(); ++group) {
    const ProcessFacts& shared = processes.at(group->first);
    for (auto at = processes.upper_bound(group->first);
         at != processes.end() && group->second.contains(at->first); ++at) {
      ProcessFacts& member = at->second;
      if (!member.sampling) member.sampling = shared.sampling;
      member.excerpt_from_ns = std::max(member.excerpt_from_ns, shared.excerpt_from_ns);
    }
  }
}

void Scanner::gather_problems(FileScan& file) {
  Diagnostics& diagnostics = result_.diagnostics = file.framer().diagnostics();
  const bool gaps_anywhere = std::ranges::any_of(file.process_counts, [](const auto& entry) {
    return entry.second.by_kind[kind_of<RecordingGap>] != 0;
  });
  // The header says only that something is missing. Gap events say from which processes.
  if (gaps_anywhere) {
    diagnostics.problem_count -=
        std::erase(diagnostics.problems, Problem{0, std::string(partial_source_message)});
  }
  result_.is_damaged = !diagnostics.complete();
  if (first_loss_offset_) found_.add(*first_loss_offset_, describe_loss(result_.loss()));
  result_.add_problems(found_);
}

ScanResult Scanner::finish(FileScan& file) {
  const CountsByProcess& all = file.process_counts;
  for (const auto& [number, counts] : all) {
    if (view_.has_process(number)) result_.processes[number].counts = counts;
  }
  if (all.contains(0) && (all.size() > 1 || all.at(0).by_kind[kind_of<Recording>] != 0))
    result_.groups[0] = {1, ~u32{0}};
  for (const auto& [number, members] : result_.groups) {
    auto member = all.upper_bound(number);
    while (member != all.end() && members.contains(member->first) &&
           view_.has_process(member->first))
      ++member;
    if (member != all.end() && members.contains(member->first))
      result_.split_groups.push_back(number);
  }
  share_group_facts();
  gather_problems(file);

  const Framer& framer = file.framer();
  result_.size = framer.offset();
  for (const EventLayout& layout : framer.layouts()) result_.headers.push_back(layout.header());
  view_.log.input().report_progress(result_.size);
  return std::move(result_);
}

void note_malformed(Diagnostics& found, const RawEvent& event) {
  found.add(event.offset,
            fmt::format("the payload of a {} event is malformed", event_infos[event.kind].name));
}

ScanResult scan(const LogView& view) { return scan<>(view); }

ScanResult follow(const LogView& view, std::function<void()> idle,
                  const std::function<void(const RawEvent&)>& visit) {
  Input& input = view.log.input();
  FileScan file(input, input.follow(std::move(idle)));
  Watcher watcher{visit};
  return Scanner(view).run(file, watcher);
}

}  // namespace evtool::query
