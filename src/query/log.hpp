// A log as an analysis sees it: narrowed to the chosen process, with the chosen window of time.
#pragma once

#include "base/input.hpp"
#include "eventlog/file_scan.hpp"
#include "eventlog/time_order.hpp"
#include "model/interval.hpp"
#include "query/survey.hpp"

namespace evtool {

// As the user typed it; empty for no choice.
struct Selection {
  std::string from;
  std::string to;
  std::string process;
};

// What an analysis covers when no process is named.
enum class Scope : u8 { heaviest_process, all_processes };

class Log {
 public:
  Log(Input input, Selection selection);

  // Resolves the selection. That takes a pass only for markers or several processes.
  void select(Scope scope);
  // Makes the log readable more than once. Call it before the first pass.
  void keep() { input_.make_seekable(); }
  const Survey& survey();
  // Of the chosen process or the recorded command, or failing that of the file.
  std::string program_name();
  // Whether the header is that of a recording or a merged log. Call it before the first pass.
  bool may_have_processes();

  // Passes hand every event of the chosen processes to each handler's `on` overloads, and to its
  // `see` if it has one. Handlers apply `window()` themselves, as most need state from before it.
  template <class... Handlers>
  void scan(Handlers&... handlers) {
    FilePass pass(input_, false);
    read_through(pass, handlers...);
    end_pass(pass);
  }

  // `early` gets a pass in file order first.
  template <class Early, class... Handlers>
  void scan_in_time_order(Early& early, Handlers&... handlers) {
    keep();
    FilePass pass(input_, true);
    read_through(pass, early);
    std::erase_if(pass.stretches,
                  [&](const Stretch& stretch) { return !is_chosen(stretch.process); });
    TimeOrder order(input_, std::move(pass.stretches));
    order.for_each([&](const RawEvent& event) { deliver(event, handlers...); });
    end_pass(pass);
    if (order.late() != 0) note_late(order.late());
  }

  // One pass over a log that is still being written. `idle` runs before each wait for more.
  void follow(std::function<void()> idle, const std::function<void(const RawEvent&)>& visit);

  [[nodiscard]] const std::string& name() const { return input_.name(); }
  [[nodiscard]] Interval window() const { return window_; }

  // These describe the last pass, or the first half of one in time order.
  [[nodiscard]] Interval extent() const;
  [[nodiscard]] bool is_excerpt() const { return excerpt_ns_ != 0; }
  [[nodiscard]] const Census& census() const { return census_; }
  [[nodiscard]] const Diagnostics& diagnostics() const { return diagnostics_; }
  [[nodiscard]] const std::vector<Header>& headers() const { return headers_; }
  [[nodiscard]] u64 size() const { return size_; }
  [[nodiscard]] const Loss& loss() const { return loss_; }

  // Adds what an analysis found wrong with the log, once for each offset and message.
  void add_problems(const Diagnostics& found);
  // Marks the report partial if the log is, and says what was chosen or lost.
  void annotate(Report& report) const;

 private:
  template <class Handler>
  static KindSet kinds_wanted_by() {
    constexpr bool sees_all = requires(Handler & handler, const RawEvent& event) {
      handler.see(event);
    };
    static constexpr auto handled =
        table_by_kind(false, []<class E>(std::type_identity<E>) { return Handles<Handler, E>; });
    KindSet kinds;
    for (std::size_t kind = 0; kind < handled.size(); ++kind)
      kinds[kind] = sees_all || handled[kind];
    return kinds;
  }

  template <class... Handlers>
  void read_through(FilePass& pass, Handlers&... handlers) {
    loss_ = {};
    malformed_ = {};
    const KindSet own = KindSet().set(kind_of<Loss>).set(kind_of<Excerpt>);
    pass.run((kinds_wanted_by<Handlers>() | ... | own), [&](const RawEvent& event) __attribute__((
                                                            always_inline)) {
      if (!is_chosen(event.process)) return;
      if (event.kind == kind_of<Loss> || event.kind == kind_of<Excerpt>) [[unlikely]]
        take_own(event);
      deliver(event, handlers...);
    });
    census_ = std::move(pass.census);
    std::erase_if(census_, [&](const auto& entry) { return !is_chosen(entry.first); });
  }

  template <class... Handlers>
  [[gnu::always_inline]] void deliver(const RawEvent& event, Handlers&... handlers) {
    [[maybe_unused]] const auto to = [&](auto& handler) __attribute__((always_inline)) {
      if constexpr (requires { handler.see(event); }) handler.see(event);
      return dispatch(event, handler);
    };
    if (!(to(handlers) & ... & true)) [[unlikely]]
      note_malformed(event);
  }

  [[nodiscard]] bool is_chosen(u32 process) const {
    return chosen_.empty() || process == 0 ||
           std::binary_search(chosen_.begin(), chosen_.end(), process);
  }
  void choose_processes(Scope scope);
  void choose_window();
  void take_own(const RawEvent& event);
  [[nodiscard]] Interval whole_extent() const;
  void note_malformed(const RawEvent& event);
  void note_late(u64 count);
  void end_pass(FilePass& pass);

  Input input_;
  Selection selection_;
  std::optional<Survey> survey_;
  std::vector<u32> chosen_;  // Empty for all.
  std::string choice_note_;
  Interval window_;
  Census census_;
  u64 excerpt_ns_ = 0;
  Diagnostics diagnostics_;
  Diagnostics malformed_;
  std::vector<Header> headers_;
  Loss loss_;
  u64 size_ = 0;
};

// Makes a handler of a function that sees every event.
template <class See>
struct Watcher {
  See see;
};
template <class See>
Watcher(See) -> Watcher<See>;

std::string malformed_message(const RawEvent& event);

// Whether a marker is one that the compiler writes for each pass, rather than a person's.
inline bool is_compiler_marker(std::string_view text) { return text.starts_with("GHC:"); }

}  // namespace evtool
