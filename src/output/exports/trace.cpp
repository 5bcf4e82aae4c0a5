#include "output/exports/trace.hpp"

#include "base/digits.hpp"

namespace evtool::output {

using namespace model;

namespace {

using std::uint32_t;
using std::uint64_t;

// Chrome's DevTools shows spans and markers only in exactly this category.
constexpr std::string_view users_category = "blink.user_timing";

// Above every pid of Linux: viewers take a tid that equals its pid for the main thread.
uint32_t tid_of(const Track& track) { return 10'000'000 + track.index; }

const char* category_of(const Track& track, Slice::Kind kind) {
  return track.kind == Track::Kind::thread        ? "thread"
         : track.kind == Track::Kind::collections ? "collection"
         : kind == Slice::Kind::gc                ? "gc"
         : kind == Slice::Kind::pass              ? "pass"
                                                  : "running";
}

std::string opening_of(const Track& track, Slice::Kind kind) {
  return fmt::format(
      ",\n"
      R"({{"ph":"X","cat":"{}","pid":{},"tid":{},"name":)",
      category_of(track, kind), track.pid, tid_of(track));
}

}  // namespace

void TraceWriter::begin(Interval /*extent*/) {
  out_.put(R"({"displayTimeUnit":"ns","traceEvents":[)");
}

void TraceWriter::finish() {
  write_all_batches();
  out_.put("\n]}\n");
}

void TraceWriter::submit_batch() {
  if (batches_.full()) write_oldest_batch();
  batches_.submit(std::move(batch_));
  batch_ = spare_ ? std::move(spare_) : std::make_unique<SliceBatch>();
}

void TraceWriter::write_oldest_batch() {
  spare_ = batches_.take();
  const std::string_view text = spare_->text.view();
  if (text.empty()) return;
  out_.write_through(text.substr(is_first_ ? 1 : 0));
  is_first_ = false;
}

void TraceWriter::write_all_batches() {
  submit_batch();
  while (!batches_.empty()) write_oldest_batch();
}

void TraceWriter::put_number(uint64_t number) {
  out_.extend_to(write_decimal(out_.room(40), number));
}

void TraceWriter::put_microseconds(uint64_t ns) {
  out_.extend_to(write_microseconds(out_.room(48), ns));
}

void TraceWriter::start_event(char phase, std::string_view category, std::string_view name,
                              uint32_t pid, uint32_t tid, uint64_t time_ns) {
  out_.flush_if_full();
  out_.put(is_first_ ? "\n{\"ph\":\"" : ",\n{\"ph\":\"");
  is_first_ = false;
  out_.put(phase);
  out_.put(R"(","cat":")");
  out_.put(category);
  out_.put(R"(","name":)");
  put_json_string(out_, name);
  out_.put(",\"pid\":");
  put_number(pid);
  out_.put(",\"tid\":");
  put_number(tid);
  out_.put(",\"ts\":");
  put_microseconds(time_ns);
}

void TraceWriter::slice(const Track& track, const Slice& slice) {
  if (slice.kind == Slice::Kind::span || slice.kind == Slice::Kind::pass)
    return put_rare_slice(track, slice);
  if (track.index >= openings_.size()) openings_.resize(track.index + 1);
  std::string& opening = openings_[track.index][slice.kind == Slice::Kind::gc ? 1 : 0];
  if (opening.empty()) opening = opening_of(track, slice.kind);
  batch_->add(opening, slice.name, slice.time);
  if (batch_->is_full()) submit_batch();
}

void TraceWriter::put_rare_slice(const Track& track, const Slice& slice) {
  const auto close_event = [&] {
    out_.put(R"(,"args":{)");
    if (slice.alloc_bytes) out_.put(fmt::format("\"alloc_bytes\":{}", *slice.alloc_bytes));
    if (slice.unfinished)
      out_.put(slice.alloc_bytes ? ",\"unfinished\":true" : "\"unfinished\":true");
    out_.put("}}");
  };
  if (slice.kind == Slice::Kind::span) {
    // Only async events may overlap.
    ++spans_;
    for (const char phase : {'b', 'e'}) {
      start_event(phase, users_category, slice.name, track.pid, tid_of(track),
                  phase == 'b' ? slice.time.start_ns : slice.time.end_ns);
      out_.put(fmt::format(R"(,"id2":{{"local":"{:#x}"}})", spans_));
      close_event();
    }
    return;
  }
  start_event('X', category_of(track, slice.kind), slice.name, track.pid, tid_of(track),
              slice.time.start_ns);
  out_.put(",\"dur\":");
  put_microseconds(slice.time.length());
  close_event();
}

void TraceWriter::marker(uint32_t pid, uint64_t time_ns, std::string_view text) {
  start_event('I', users_category, text, pid, pid, time_ns);
  out_.put(R"(,"s":"p","args":{}})");
}

void TraceWriter::counter(uint32_t pid, std::string_view name, uint64_t time_ns, uint64_t bytes) {
  start_event('C', "heap", name, pid, pid, time_ns);
  out_.put(R"(,"args":{"bytes":)");
  put_number(bytes);
  out_.put("}}");
}

void TraceWriter::put_metadata(std::string_view name, uint32_t pid, uint32_t tid,
                               std::string_view key, const Cell& value) {
  start_event('M', "__metadata", name, pid, tid, 0);
  out_.put(",\"args\":");
  JsonWriter json(out_);
  write_cell(json.open('{').key(key), value);
  out_.put("}}");
}

void TraceWriter::name_track(const Track& track, std::string_view name) {
  if (named_tracks_ == 0) write_all_batches();
  put_metadata("thread_name", track.pid, tid_of(track), "name", name);
  put_metadata("thread_sort_index", track.pid, tid_of(track), "sort_index", named_tracks_++);
}

void TraceWriter::name_process(uint32_t pid, std::string_view name) {
  put_metadata("process_name", pid, pid, "name", name);
}

}  // namespace evtool::output
