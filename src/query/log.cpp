#include "query/log.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace evtool {
namespace {

// The earliest marker from `after_ns` on with this text, or failing that, with it as a part.
struct MarkerSearch {
  void on(const RawEvent& raw, const UserMarker& e) {
    if (raw.time_ns < after_ns) return;
    if (examples.size() < 3 && !is_compiler_marker(e.text))
      examples.push_back(fmt::format("\"{}\"", e.text.substr()));
    if (!contains(e.text, text)) return;
    const std::pair candidate{e.text != text, raw.time_ns};
    best = std::min(best.value_or(candidate), candidate);
  }

  std::string_view text;
  u64 after_ns = 0;
  std::optional<std::pair<bool, u64>> best = {};
  std::vector<std::string> examples = {};
};

std::string list_processes(const Survey& survey, const std::vector<u32>& numbers) {
  constexpr std::size_t most = 5;
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < std::min(most, numbers.size()); ++i) {
    labels.push_back(survey.processes.at(numbers[i]).label());
  }
  if (numbers.size() > most) labels.push_back(fmt::format("{} more", numbers.size() - most));
  return join(labels, ", ");
}

}  // namespace

Log::Log(Input input, Selection selection)
    : input_(std::move(input)), selection_(std::move(selection)) {}

const Survey& Log::survey() {
  if (!survey_) {
    keep();
    const std::vector<u32> chosen = std::exchange(chosen_, {});
    Survey survey;
    scan(survey);
    survey.finish(census_);
    chosen_ = chosen;
    return survey_.emplace(std::move(survey));
  }
  return *survey_;
}

std::string Log::program_name() {
  const Survey& all = survey();
  if (chosen_.empty() && !all.command.empty()) return std::string(base_name(all.command[0]));
  for (const auto& [number, process] : all.processes) {
    if (is_chosen(number) && !process.name.empty()) return process.name;
  }
  return std::string(base_name(name()));
}

void Log::select(Scope scope) {
  chosen_.clear();
  choice_note_.clear();
  // A marker of any process sets the window, unless a process is named.
  if (!selection_.process.empty()) choose_processes(scope);
  choose_window();
  if (selection_.process.empty() && scope == Scope::heaviest_process && may_have_processes()) {
    choose_processes(scope);
  }
}

bool Log::may_have_processes() {
  try {
    return Framer(memory_source(input_.head())).layout().declares(block_process_id);
  } catch (const Error&) {
    return true;  // The survey reads further, and reports the fault properly.
  }
}

void Log::choose_processes(Scope scope) {
  const Survey& all = survey();
  std::vector<u32> by_weight;
  by_weight.reserve(all.processes.size());
  for (const auto& entry : all.processes) by_weight.push_back(entry.first);
  std::ranges::stable_sort(by_weight, std::greater<>(), [&](u32 number) {
    const ProcessInfo& process = all.processes.at(number);
    return std::tuple(!process.rts.empty(), process.samples, process.events);
  });
  const std::string& wanted = selection_.process;
  for (const u32 number : by_weight) {
    const ProcessInfo& process = all.processes.at(number);
    const bool has_pid = process.pid && std::to_string(*process.pid) == wanted;
    if (wanted.empty() || has_pid || names_program(wanted, process.name)) chosen_.push_back(number);
  }
  if (chosen_.empty() && !wanted.empty()) {
    throw UsageError(fmt::format("{}: no process has the id or name \"{}\"; it has: {}", name(),
                                 wanted, list_processes(all, by_weight)));
  }
  if (scope == Scope::heaviest_process && chosen_.size() > 1) {
    choice_note_ =
        fmt::format("This is {}, the heaviest of {} processes. Choose another with --process: {}.",
                    list_processes(all, {chosen_[0]}), chosen_.size(),
                    list_processes(all, {chosen_.begin() + 1, chosen_.end()}));
    chosen_.resize(1);
  }
  std::ranges::sort(chosen_);
  if (all.processes.size() == 1) chosen_.clear();
}

void Log::choose_window() {
  const auto resolve = [&](std::string_view option, const std::string& text, u64 after_ns) {
    if (text == "0") return u64{0};
    if (const auto time_ns = parse_duration_ns(text)) return *time_ns;
    keep();
    MarkerSearch search{text, after_ns};
    scan(search);
    if (search.best) return search.best->second;
    throw UsageError(fmt::format(
        "{} \"{}\" is neither a time (such as 1.5s or 200ms) nor a marker in {}{}{}", option, text,
        name(), after_ns != 0 ? " after --from" : "",
        search.examples.empty() ? "" : "; its markers include " + join(search.examples, ", ")));
  };
  if (!selection_.from.empty()) window_.start_ns = resolve("--from", selection_.from, 0);
  if (!selection_.to.empty()) window_.end_ns = resolve("--to", selection_.to, window_.start_ns);
  if (window_.end_ns < window_.start_ns) throw UsageError("--to is earlier than --from");
}

void Log::follow(std::function<void()> idle, const std::function<void(const RawEvent&)>& visit) {
  FilePass pass(input_, input_.follow(std::move(idle)));
  Watcher watcher{visit};
  read_through(pass, watcher);
  end_pass(pass);
}

// From the first event to the last. In an excerpt, earlier definitions do not count.
Interval Log::whole_extent() const {
  EventCounts all;
  for (const auto& [process, counts] : census_) {
    if (process != 0 || chosen_.empty()) all.add(counts);
  }
  return {std::min(std::max(all.first_ns, excerpt_ns_), all.last_ns), all.last_ns};
}

Interval Log::extent() const {
  const Interval clipped = whole_extent().clip(window_);
  return {clipped.start_ns, std::max(clipped.start_ns, clipped.end_ns)};
}

void Log::take_own(const RawEvent& event) {
  if (event.kind == kind_of<Excerpt>) {
    excerpt_ns_ = std::max(excerpt_ns_, event.time_ns);
    return;
  }
  const auto lost = decode<Loss>(event.payload);
  if (!lost) return;
  loss_.samples.value += lost->samples;
  loss_.collections.value += lost->collections;
  loss_.event_bytes.value += lost->event_bytes;
  if (lost->event_bytes != 0) {
    malformed_.add(event.offset,
                   fmt::format("{} bytes of the RTS's events were lost while recording",
                               lost->event_bytes.value));
  }
}

void Log::note_malformed(const RawEvent& event) {
  malformed_.add(event.offset, malformed_message(event));
}

std::string malformed_message(const RawEvent& event) {
  return fmt::format("the payload of a {} event is malformed", event_infos[event.kind].name);
}

void Log::add_problems(const Diagnostics& found) {
  for (const Problem& problem : found.problems) {
    if (std::ranges::count(diagnostics_.problems, problem) == 0)
      diagnostics_.add(problem.offset, problem.message);
  }
  diagnostics_.problem_count += found.problem_count - found.problems.size();
  std::ranges::stable_sort(diagnostics_.problems, {}, &Problem::offset);
}

void Log::note_late(u64 count) {
  diagnostics_.add(
      0, fmt::format(
             "too much of the log overlaps in time to sort it in memory; time went backwards {}",
             counted(count, "time")));
}

void Log::end_pass(FilePass& pass) {
  Framer& framer = pass.framer();
  input_.report_progress(framer.offset());
  diagnostics_ = framer.diagnostics();
  add_problems(malformed_);
  size_ = framer.offset();
  headers_.clear();
  for (const Layout& layout : framer.layouts()) headers_.push_back(layout.header());
}

void Log::annotate(Report& report) const {
  report.complete = report.complete && diagnostics_.complete();
  if (!choice_note_.empty()) report.notes.push_back(choice_note_);
  if (window_ != Interval{}) {
    const Interval whole = whole_extent();
    report.notes.push_back(
        whole.touches(window_)
            ? fmt::format("Only {} to {} is covered.", human_time(extent().start_ns),
                          human_time(extent().end_ns))
            : fmt::format("The window lies outside the log, which runs from {} to {}.",
                          human_time(whole.start_ns), human_time(whole.end_ns)));
  }
}

}  // namespace evtool
