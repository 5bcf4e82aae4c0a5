// The few events that open and close spans, each with its Haskell thread, sorted by time. A thread
// can change capability inside a span, so file order will not do.
#pragma once

#include "base/external_sort.hpp"
#include "base/interner.hpp"
#include "model/interval.hpp"
#include "query/per_cap.hpp"

namespace evtool::query {

struct Mark {
  enum class What : u8 {
    pass_start,
    pass_finish,
    allocs,
    span_start,
    span_stop,
    gc_start,
    gc_end,
    thread_end
  };
  [[nodiscard]] u64 key() const { return time_ns; }

  u64 time_ns;
  std::int64_t number;  // An allocation counter, or a span's subscript.
  u32 process;
  u32 thread;
  u32 name;
  What what;
};

// Without scheduler events, a capability stands in for its thread.
inline constexpr u32 stand_in_thread = u32{1} << 31;

class Marks {
 public:
  enum Wanted : u8 { passes = 1, user_spans = 2, both = 3 };
  explicit Marks(Wanted wanted) : wanted_(wanted) {}

  // For a further log: its processes and times are moved past those of the earlier ones.
  void begin_log(u32 process_base, u64 shift_ns);

  void on(const RawEvent& raw, const RunThread& e) { running_[raw.cap] = e.thread; }
  void on(const RawEvent& raw, const StopThread& e) {
    if (e.status == stop::finished && (wanted_ & passes) != 0)
      push(raw, Mark::What::thread_end, e.thread);
  }
  void on(const RawEvent& raw, const GcStart& /*e*/) {
    if ((wanted_ & passes) != 0) push(raw, Mark::What::gc_start, 0);
  }
  void on(const RawEvent& raw, const GcEnd& /*e*/) {
    if ((wanted_ & passes) != 0) push(raw, Mark::What::gc_end, 0);
  }
  void on(const RawEvent& raw, const UserMsg& e) {
    if (!e.text.empty() && (e.text[0] == 'G' || e.text[0] == 'S')) read_message(raw, e.text);
  }
  void on(const RawEvent& raw, const UserMarker& e);

  template <class Visit>
  void for_each(Visit&& visit) {
    if (names.size() > 1) sorted_.for_each(visit);
  }

  // Says what limits the pairing.
  void add_caveats(model::Report& report, bool is_excerpt) const;

  Interner names;

 private:
  void read_message(const RawEvent& raw, std::string_view text);
  void push(const RawEvent& raw, Mark::What what, u32 thread, u32 name = 0,
            std::int64_t number = 0) {
    sorted_.push(
        {raw.time_ns + shift_ns_, number, raw.process + process_base_, thread, name, what});
  }
  u32 thread_of(const RawEvent& raw) {
    const u32 thread = running_[raw.cap];
    lacks_threads_ = lacks_threads_ || thread == 0;
    return thread != 0 ? thread : stand_in_thread | raw.cap;
  }

  Wanted wanted_;
  PerCap<u32> running_;
  ExternalSort<Mark> sorted_;
  u32 process_base_ = 0;
  u64 shift_ns_ = 0;
  bool lacks_threads_ = false;
};

// Times are clipped to the window.
struct Span {
  model::Interval time;
  u64 self_ns = 0;
  u32 process = 0;
  u32 thread = 0;
  u32 name = 0;
  u32 depth = 0;
  bool unfinished = false;
};

}  // namespace evtool::query
