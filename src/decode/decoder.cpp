#include "decode/decoder.hpp"

#include "decode/live_order.hpp"
#include "decode/print_queue.hpp"
#include "eventlog/definitions.hpp"
#include "query/sorted_scan.hpp"

namespace evtool::decoding {

using namespace model;

namespace {

// Gathers what the printer needs to know of events elsewhere in the log.
struct Definitions {
  template <class E>
  requires Handles<FrameTable, E>
  void on(const RawEvent& raw, const E& e) { context.frames.on(raw, e); }
  void on(const RawEvent& raw, const Process& e) { context.pids[raw.process] = e.pid; }
  void on(const RawEvent& raw, const OsProcessPid& e) { context.pids[raw.process] = e.pid; }

  PrintContext& context;
};

struct LimitReached {};

class Decoder {
 public:
  Decoder(const query::LogView& view, const DecodeOptions& options, ByteSink& sink)
      : view_(view),
        options_(options),
        filter_(options.criteria, &context_.frames),
        queue_(context_, sink) {
    context_.format = options.format;
    context_.with_stacks = options.with_stacks;
  }

  Decoded run() {
    query::ScanResult scanned;
    try {
      scanned = options_.follow ? print_live() : print_whole();
    } catch (const LimitReached&) {  // NOLINT(bugprone-empty-catch): the rest is not wanted.
    }
    queue_.flush();
    scanned.add_problems(queue_.malformed);
    result_.diagnostics = scanned.diagnostics;
    return result_;
  }

 private:
  void take(const RawEvent& event) {
    if (!filter_.allows(event) || !window_.contains(event.time_ns)) return;
    queue_.add(event);
    if (++result_.printed == options_.limit) throw LimitReached();
  }

  query::ScanResult print_whole() {
    query::Watcher printer{[&](const RawEvent& event) { take(event); }};
    Definitions definitions{context_};
    if (!options_.file_order) return query::SortedScan(view_, definitions).run(printer);
    // A recording's names come last in the file.
    if (view_.log.may_have_processes()) {
      view_.log.keep();
      query::scan(view_, definitions);
    }
    return query::scan(view_, printer);
  }

  query::ScanResult print_live() {
    Definitions definitions{context_};
    LiveOrder order(!options_.file_order, [&](const RawEvent& event) { take(event); });
    const auto release = [&] {
      order.release();
      queue_.flush();
    };
    query::ScanResult scanned = query::follow(view_, release, [&](const RawEvent& event) {
      if (lifetime_of(event) != Lifetime::none) {
        queue_.flush();
        dispatch(event, definitions);
      }
      if (order.add(event)) queue_.flush();
    });
    release();
    result_.late = order.late();
    return scanned;
  }

  const query::LogView& view_;
  const DecodeOptions& options_;
  Interval window_ = view_.window;
  PrintContext context_;
  query::EventFilter filter_;
  PrintQueue queue_;
  Decoded result_;
};

}  // namespace

Decoded decode_log(query::Log& log, const DecodeOptions& options, ByteSink& sink) {
  const query::LogView view = query::select(log, query::Scope::all_processes);
  // The head waits for the first rows, so that a log that cannot be read prints nothing.
  struct Headed final : ByteSink {
    Headed(ByteSink& to, std::string_view first) : target(to), head(first) {}
    void write(std::string_view bytes) override {
      target.write(std::exchange(head, {}));
      target.write(bytes);
    }
    ByteSink& target;
    std::string_view head;
  } headed(sink, event_table_head(options.format));
  return Decoder(view, options, headed).run();
}

}  // namespace evtool::decoding
