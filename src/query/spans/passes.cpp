#include "query/spans/passes.hpp"

#include "base/text.hpp"

namespace evtool::query {

using namespace model;

namespace {

// The counter runs down.
std::optional<u64> spent(std::optional<std::int64_t> before, std::optional<std::int64_t> after) {
  if (!before || !after || *after > *before) return std::nullopt;
  return static_cast<u64>(*before) - static_cast<u64>(*after);
}

class Pairer {
 public:
  Pairer(Marks& marks, Interval window, const PassVisitor& visit)
      : names_(marks.names), window_(window), visit_(visit) {}

  void take(const Mark& mark) {
    using What = Mark::What;
    if (mark.what == What::gc_start) return gc_[mark.process].start(clamp(mark.time_ns));
    if (mark.what == What::gc_end) return gc_[mark.process].end(clamp(mark.time_ns));
    const u64 key = pack(mark.process, mark.thread);
    if (mark.what == What::span_start || mark.what == What::span_stop ||
        (mark.what != What::pass_start && !threads_.contains(key)))
      return;
    Thread& thread = threads_[key];
    // The counter follows the marker that it belongs to.
    settle(thread, mark.what == What::allocs ? std::optional(mark.number) : std::nullopt);
    if (mark.what == What::pass_start) start(thread, mark);
    if (mark.what == What::pass_finish) finish(thread, mark);
    if (mark.what != What::thread_end) return;
    abandon(thread, 0, mark.time_ns);
    threads_.erase(key);
  }

  void close_all(const std::function<u64(u32)>& ends_ns) {
    for (auto& [key, thread] : threads_) {
      settle(thread, std::nullopt);
      abandon(thread, 0, ends_ns(static_cast<u32>(key >> 32)));
    }
  }

 private:
  // Real passes nest a few deep. This bounds the work that a damaged log can cause.
  static constexpr std::size_t deepest_search = 256;

  struct Open {
    CompilerPass pass;
    u32 label = 0;
    std::optional<std::int64_t> counter;
    u64 gc_before_ns = 0;
    u64 children_ns = 0;
    u64 children_bytes = 0;
  };
  struct Previous {
    u32 name;
    u64 end_ns;
    std::optional<std::int64_t> counter;
  };
  struct Thread {
    std::vector<Open> open;
    enum : u8 { nothing, start, finish } awaiting = nothing;
    std::optional<Previous> previous;
    u32 last_module = 0;
  };

  [[nodiscard]] u64 clamp(u64 time_ns) const {
    return std::clamp(time_ns, window_.start_ns, window_.end_ns);
  }

  void start(Thread& thread, const Mark& mark) {
    const PassLabel label = parse_pass_label(names_[mark.name]);
    Open next;
    next.label = mark.name;
    next.gc_before_ns = gc_[mark.process].at(clamp(mark.time_ns));
    CompilerPass& pass = next.pass;
    static_cast<Span&>(pass) = {{mark.time_ns, 0},
                                0,
                                mark.process,
                                mark.thread,
                                names_.intern(label.name),
                                static_cast<u32>(thread.open.size())};
    pass.module = names_.intern(label.module);
    if (pass.module == 0 && !thread.open.empty()) pass.module = thread.open.back().pass.module;
    if (pass.module == 0 && label.follows_module) pass.module = thread.last_module;
    if (thread.open.empty() && pass.module != 0) thread.last_module = pass.module;
    for (std::size_t i = thread.open.size() - std::min(thread.open.size(), deepest_search);
         i < thread.open.size(); ++i) {
      pass.reenters_name = pass.reenters_name || thread.open[i].pass.name == pass.name;
      pass.reenters_module = pass.reenters_module || thread.open[i].pass.module == pass.module;
    }
    thread.open.push_back(next);
    thread.awaiting = Thread::start;
  }

  void finish(Thread& thread, const Mark& mark) {
    for (std::size_t depth = thread.open.size();
         depth > 0 && thread.open.size() - depth < deepest_search; --depth) {
      if (thread.open[depth - 1].label != mark.name) continue;
      abandon(thread, depth, mark.time_ns);
      stop_clock(thread.open.back(), mark.time_ns);
      thread.awaiting = Thread::finish;
      return;
    }
  }

  // An exception skips the finish of the passes that it leaves.
  void abandon(Thread& thread, std::size_t depth, u64 time_ns) {
    while (thread.open.size() > depth) {
      thread.open.back().pass.unfinished = true;
      stop_clock(thread.open.back(), time_ns);
      close(thread, std::nullopt);
    }
  }

  void stop_clock(Open& open, u64 time_ns) {
    open.pass.time.end_ns = std::max(time_ns, open.pass.time.start_ns);
    const u64 gc_after_ns = gc_[open.pass.process].at(clamp(open.pass.time.end_ns));
    open.pass.gc_ns = std::min(gc_after_ns - std::min(gc_after_ns, open.gc_before_ns),
                               window_.overlap(open.pass.time));
  }

  void settle(Thread& thread, std::optional<std::int64_t> counter) {
    const auto awaited = std::exchange(thread.awaiting, Thread::nothing);
    if (awaited == Thread::finish) close(thread, counter);
    if (awaited != Thread::start) return;
    Open& opened = thread.open.back();
    opened.counter = counter;
    if (thread.open.size() != 1 || !thread.previous || !visit_.gap) return;
    const Interval time{thread.previous->end_ns, opened.pass.time.start_ns};
    if (window_.touches(time))
      visit_.gap({thread.previous->name, opened.pass.name, window_.overlap(time),
                  spent(thread.previous->counter, counter)});
  }

  void close(Thread& thread, std::optional<std::int64_t> counter) {
    Open done = thread.open.back();
    thread.open.pop_back();
    CompilerPass& pass = done.pass;
    if (thread.open.empty()) thread.previous = {pass.name, pass.time.end_ns, counter};
    if (!window_.touches(pass.time)) return;
    pass.time = window_.clip(pass.time);
    pass.self_ns = pass.time.length() - std::min(pass.time.length(), done.children_ns);
    pass.alloc_bytes = spent(done.counter, counter);
    if (pass.alloc_bytes)
      pass.self_alloc_bytes = *pass.alloc_bytes - std::min(*pass.alloc_bytes, done.children_bytes);
    if (!thread.open.empty()) {
      thread.open.back().children_ns += pass.time.length();
      thread.open.back().children_bytes += pass.alloc_bytes.value_or(done.children_bytes);
    }
    visit_.pass(pass);
  }

  Interner& names_;
  Interval window_;
  const PassVisitor& visit_;
  std::map<u64, Thread> threads_;
  std::map<u32, UnionClock> gc_;
};

}  // namespace

PassLabel parse_pass_label(std::string_view text) {
  const std::size_t bracket = text.rfind(" [");
  if (bracket == std::string_view::npos || !text.ends_with(']'))
    return {text, "", text == "systool:as"};
  const std::string_view name = text.substr(0, bracket);
  const std::string_view inside = text.substr(bracket + 2, text.size() - bracket - 3);
  const bool is_typed = inside.starts_with("Ghci") && parse_integer<u32>(inside.substr(4));
  if (inside == "expr" || is_typed) return {name, "", false, true};
  if (name == "WriteIface" || contains(inside, "/")) return {name, "", true};
  return {name, inside};
}

void pair_passes(Marks& marks, Interval window, const std::function<u64(u32)>& ends_ns,
                 const PassVisitor& visit) {
  Pairer pairer(marks, window, visit);
  marks.for_each([&](const Mark& mark) { pairer.take(mark); });
  pairer.close_all(ends_ns);
}

}  // namespace evtool::query
