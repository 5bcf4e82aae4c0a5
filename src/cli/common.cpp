#include "cli/common.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "analysis/timings/timing_text.hpp"
#include "base/socket.hpp"
#include "import/import.hpp"
#include "output/render.hpp"
#include "query/scan_result.hpp"
#include "target/proc.hpp"

namespace evtool::cli {
namespace {

std::string newest_log() {
  namespace fs = std::filesystem;
  std::optional<std::pair<fs::file_time_type, std::string>> newest;
  for (const auto& entry : fs::directory_iterator(".")) {
    std::error_code gone;
    if (entry.path().extension() != ".eventlog" || !entry.is_regular_file(gone)) continue;
    newest = std::max(newest, std::optional(std::pair(entry.last_write_time(gone),
                                                      entry.path().filename().string())));
  }
  if (!newest)
    throw UsageError(
        "no log was named, and there is no *.eventlog here; make one with `evtool record PROG`");
  say("reading " + newest->second);
  return newest->second;
}

void check_table(const model::Report& report, const std::string& wanted) {
  if (wanted.empty() || wanted == "summary" || report.table(wanted) != nullptr) return;
  std::vector<std::string> keys{"summary"};
  for (const model::Table& table : report.tables) keys.push_back(table.key);
  throw UsageError(
      fmt::format("there is no table \"{}\"; choose from {}", wanted, join(keys, ", ")));
}

}  // namespace

Option log_argument() {
  return {
      "LOG", "",
      "A file, a FIFO, - (stdin), unix:PATH or tcp:HOST:PORT. Default: the newest *.eventlog here"};
}
Option logs_argument() {
  Option logs = log_argument().many();
  logs.help += ". Several, or a folder of them, are added up";
  return logs;
}
Option output_option() {
  return Option{"--output", "FILE", "Write here instead of to stdout"}.short_name('o');
}
Option strict_option() {
  return {"--strict", "", "Exit with status 3 if anything is missing from the log"};
}

Option top_option() { return {"--top", "N", "Show this many rows of each table; 0 for all"}; }
Option table_option() {
  return {"--table", "NAME", "Show only this table; `summary` is the figures at the top"};
}
Option debug_dir_option() {
  return Option{"--debug-dir", "DIR", "Look for separate debug files here too"}.many();
}

Option format_option(std::vector<std::string> extra_formats) {
  extra_formats.insert(extra_formats.begin(), {"text", "json", "csv", "markdown"});
  return Option{"--format", "FORMAT", "Default: text"}.one_of(std::move(extra_formats));
}

Options selection_options() {
  return {{"--from", "TIME",
           "Start at this time (such as 1.5s or 200ms) or at the marker with this text"},
          {"--to", "TIME", "End at this time or marker"},
          {"--process", "PID|NAME", "Take this process of a recorded tree"}};
}

Options rendering_options(std::vector<std::string> extra_formats) {
  return {format_option(std::move(extra_formats)),
          output_option(),
          top_option(),
          table_option(),
          {"--all", "", "Show every table"}};
}

Options report_options(const Option& logs) {
  return Options{logs} + rendering_options() + selection_options() + Options{strict_option()};
}

pid_t running_process(const Arguments& arguments, const std::string& name) {
  const auto id = static_cast<pid_t>(arguments.integer(name, 1, INT32_MAX).value_or(0));
  const pid_t process = target::process_of_thread(id);
  if (process == 0) throw Error(fmt::format("there is no process {}", id));
  return process;
}

std::vector<std::string> log_names(const Arguments& arguments) {
  return arguments.has("LOG") ? arguments.list("LOG") : std::vector{newest_log()};
}

std::vector<std::string> expand_folders(const std::vector<std::string>& names) {
  namespace fs = std::filesystem;
  std::vector<std::string> all;
  for (const std::string& name : names) {
    std::set<std::string> logs;
    for (const auto& entry :
         fs::is_directory(name) ? fs::directory_iterator(name) : fs::directory_iterator()) {
      if (entry.path().extension() == ".eventlog") logs.insert(entry.path());
    }
    if (logs.empty()) logs.insert(name);
    all.insert(all.end(), logs.begin(), logs.end());
  }
  return all;
}

query::Selection selection_of(const Arguments& arguments) {
  return {arguments.text("--from"), arguments.text("--to"), arguments.text("--process")};
}

query::Log open_any(const std::string& name, const Arguments& arguments, Input::Progress progress) {
  if (std::filesystem::is_directory(name)) {
    if (analysis::timing_files(name).empty())
      throw Error(name +
                  ": Is a directory, and has no .dump-timings files; name a log, or compile with "
                  "-ddump-timings -ddump-to-file");
    return query::Log::from_folder(name, selection_of(arguments));
  }
  Input input(name, std::move(progress));
  // What comes from a socket is a log, and its first bytes may be long in coming.
  if (is_socket_address(name) || !import::is_text(input.head()))
    return {std::move(input), selection_of(arguments)};
  return query::Log::from_text(std::move(input), selection_of(arguments));
}

void refuse_unless_read(const query::Log& log, const Arguments& arguments) {
  if (!log.imported()) return;
  const import::Imported& imported = *log.imported();
  if (imported.is_empty())
    throw Error(log.name() +
                ": not a GHC eventlog, nor a .prof or .hp file, +RTS statistics or GHC's timings. "
                "Make a log with `evtool record PROG`");
  const auto commands = imported.commands();
  if (std::ranges::count(commands, arguments.command) == 0)
    throw Error(fmt::format("{}: this is {}, which {} cannot use. These commands can: {}",
                            log.name(), imported.description(), arguments.command,
                            join(commands, ", ")));
}

query::Log open_log(const std::string& name, const Arguments& arguments) {
  query::Log log = open_any(name, arguments, progress_line(name));
  refuse_unless_read(log, arguments);
  return log;
}

std::vector<std::string> for_each_log(const Arguments& arguments,
                                      const std::function<void(query::Log&)>& visit) {
  std::vector<std::string> names = expand_folders(log_names(arguments));
  if (names.size() > 1 && (arguments.has("--from") || arguments.has("--to")))
    throw UsageError("--from and --to take one log; join the pieces of a run with `evtool merge`");
  for (const std::string& name : names) {
    query::Log log = open_log(name, arguments);
    visit(log);
  }
  return names;
}

void refuse_text_file(const std::string& name, const Arguments& arguments) {
  if (std::error_code unseen; name != "-" && std::filesystem::is_regular_file(name, unseen))
    open_log(name, arguments);
}

query::Log open_log(const Arguments& arguments) {
  return open_log(log_names(arguments)[0], arguments);
}

std::unique_ptr<OutputFile> open_output(const Arguments& arguments,
                                        const std::vector<std::string>& inputs) {
  return open_output(arguments.text("--output", "-"), inputs);
}

std::unique_ptr<OutputFile> open_output(const std::string& path,
                                        const std::vector<std::string>& inputs) {
  if (path.empty()) throw UsageError("the output needs a file name");
  const auto is_read_from = [&](const std::string& input) {
    const auto is_output = [&](const std::string& file) { return same_file(path, file); };
    // A log's name is `stdin` both for `-` and for a file of that name.
    return is_output(input) || ((input == "stdin" || input == "-") && is_output("/dev/stdin")) ||
           (std::filesystem::is_directory(input) &&
            std::ranges::any_of(analysis::timing_files(input), is_output));
  };
  if (path != "-" && std::filesystem::is_regular_file(path) &&
      std::ranges::any_of(inputs, is_read_from))
    throw UsageError(path + " is an input, and would be lost; write to another file");
  return std::make_unique<OutputFile>(path);
}

void refuse_terminal(const OutputFile& output) {
  if (output.is_terminal())
    throw UsageError("the output is binary; name a file with -o, or pipe it");
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) say("warning: " + warning);
}

bool warn_of_problems(const std::string& name, const Diagnostics& diagnostics) {
  warn(query::warnings_of(name, diagnostics));
  return diagnostics.complete();
}

int status_after(const std::vector<std::string>& warnings, const Arguments& arguments) {
  warn(warnings);
  return warnings.empty() || !arguments.has("--strict") ? done : unreadable;
}

void print_report(const model::Report& report, const Arguments& arguments,
                  const std::vector<std::string>& inputs) {
  output::RenderOptions options;
  options.top = arguments.integer("--top");
  options.table = arguments.text("--table");
  options.all_tables = arguments.has("--all");
  check_table(report, options.table);
  const auto output = open_output(arguments, inputs);
  options.colour = wants_colour(output->descriptor());
  options.terminal_width = terminal_width(output->descriptor());
  const std::string format = arguments.text("--format", "text");
  const auto render = format == "json"       ? output::render_json
                      : format == "csv"      ? output::render_csv
                      : format == "markdown" ? output::render_markdown
                      : format == "junit"    ? output::render_junit
                                             : output::render_text;
  output::OutputBuffer out(*output);
  render(report, options, out);
  out.flush();
  output->commit();
  if (format == "csv" && !report.has_data) say(report.verdict);
}

int present(const model::Report& report, const std::vector<std::string>& inputs,
            const Arguments& arguments) {
  const int status = status_after(report.warnings, arguments);
  print_report(report, arguments, inputs);
  return status;
}

}  // namespace evtool::cli
