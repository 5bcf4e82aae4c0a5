#include "cli/filters.hpp"
#include "cli/options.hpp"

namespace evtool::cli {

Options event_options() {
  return {
      Option{"--type", "NAME,...", "Keep these types of event, such as user_msg or 'gc_*'"}.many(),
      Option{"--cap", "N,...",
             "Keep the events of these capabilities; `none` for those of no capability"}
          .many(),
      Option{"--thread", "ID,...", "Keep the events of these Haskell threads"}.many(),
      {"--grep", "PATTERN", "Keep the events with text that matches"}};
}

query::EventCriteria event_criteria(const Arguments& arguments) {
  return {arguments.items("--type"), arguments.items("--cap"), arguments.items("--thread"),
          arguments.pattern("--grep")};
}

Options measure_options() {
  return {{"--alloc", "", "Measure allocation, from `record --alloc`, instead of CPU time"},
          {"--wall", "", "Measure wall-clock time, from `record --wall`, instead of CPU time"}};
}

std::string measure_of(const Arguments& arguments) {
  arguments.forbid_together("--alloc", "--wall");
  return arguments.has("--wall") ? "wall" : arguments.has("--alloc") ? "alloc" : "";
}

Option my_code_option() {
  return {"--my-code", "PATTERN",
          "Which functions or modules are yours. Default: those of the project's own packages"};
}

Options sample_options() {
  return measure_options() +
         Options{
             {"--mine", "", "Charge library and runtime code to the nearest function of your own"},
             my_code_option(),
             {"--all-threads", "", "With --wall, keep the runtime's own I/O and timer threads"},
             {"--thread", "ID|LABEL",
              "Keep the samples of this Haskell thread, or of those with a matching label"},
             {"--span", "PATTERN",
              "Keep the samples inside matching compiler passes or user spans"},
             {"--focus", "PATTERN", "Keep the samples with a matching function on their stack"},
             {"--ignore", "PATTERN", "Leave out those samples"},
             {"--no-gc", "", "Leave out the garbage collector"},
             {"--with-gc", "",
              "Count the runtime's own cost centres, which a .prof file leaves out"},
             {"--raw-names", "", "Keep workers and specialisations apart from their function"},
             all_frames_option(),
             Option{"--source", "KIND",
                    "Which samples to read. Default: the first that the log has"}
                 .one_of({analysis::sample_sources.begin(), analysis::sample_sources.end()}),
             Option{"--stack-order", "ORDER",
                    "Which frame ghc-stack-profiler wrote first (innermost before 0.3). "
                    "Default: inferred"}
                 .one_of({"innermost", "outermost"})};
}

Option source_dir_option() {
  return Option{"--source-dir", "DIR", "Look for source and .dump-simpl files here too"}
      .short_name('d')
      .many();
}

analysis::ProfileOptions profile_options(const Arguments& arguments) {
  arguments.forbid_together("--no-gc", "--with-gc");
  analysis::ProfileOptions options;
  options.source = arguments.text("--source");
  options.measure = measure_of(arguments);
  options.all_threads = arguments.has("--all-threads");
  options.thread = arguments.text("--thread");
  options.span = arguments.pattern("--span");
  options.focus = arguments.pattern("--focus");
  options.ignore = arguments.pattern("--ignore");
  options.own_code = arguments.pattern("--my-code");
  options.only_own = arguments.has("--mine") || arguments.has("--my-code");
  options.raw_names = arguments.has("--raw-names");
  options.all_frames = arguments.has("--all-frames");
  if (arguments.has("--no-gc") || arguments.has("--with-gc"))
    options.with_gc = arguments.has("--with-gc");
  if (arguments.has("--stack-order"))
    options.innermost_first = arguments.text("--stack-order") == "innermost";
  return options;
}

}  // namespace evtool::cli
