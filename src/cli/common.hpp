// The options that mean the same everywhere, and what is done with them.
#pragma once

#include "base/errors.hpp"
#include "base/output_file.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "evtool/reader.hpp"
#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool::cli {

Option log_argument();
Option logs_argument();
Option output_option();
Option format_option(std::vector<std::string> extra_formats = {});
Option strict_option();
Option top_option();
Option table_option();
Option debug_dir_option();
Options selection_options();
Options rendering_options(std::vector<std::string> extra_formats = {});
// The log, the selection, the rendering and --strict.
Options report_options(const Option& logs = log_argument());

// The process that this option names. Throws Error if there is none.
pid_t running_process(const Arguments& arguments, const std::string& name);
// The logs that were named, or else the newest in the working directory.
std::vector<std::string> log_names(const Arguments& arguments);
// Puts in the place of each folder the *.eventlog files that it has, if it has any.
std::vector<std::string> expand_folders(const std::vector<std::string>& names);
query::Selection selection_of(const Arguments& arguments);
// A log, any text, or a folder of the compiler's timings.
query::Log open_any(const std::string& name, const Arguments& arguments, Input::Progress progress);
// Throws for text that the running command cannot use, and names the commands that can.
void refuse_unless_read(const query::Log& log, const Arguments& arguments);
// Both of those.
query::Log open_log(const std::string& name, const Arguments& arguments);
query::Log open_log(const Arguments& arguments);
// Opens one at a time, so that there may be any number. Returns their names.
std::vector<std::string> for_each_log(const Arguments& arguments,
                                      const std::function<void(query::Log&)>& visit);
// For a command that reads a stream as it comes, and so cannot wait to see what it is.
void refuse_text_file(const std::string& name, const Arguments& arguments);

// Stdout unless -o is given. Refuses to replace one of `inputs`.
std::unique_ptr<OutputFile> open_output(const Arguments& arguments,
                                        const std::vector<std::string>& inputs);
std::unique_ptr<OutputFile> open_output(const std::string& path,
                                        const std::vector<std::string>& inputs);
void refuse_terminal(const OutputFile& output);

void warn(const std::vector<std::string>& warnings);
// Warns of the log's problems. Returns whether it has none.
bool warn_of_problems(const std::string& name, const Diagnostics& diagnostics);
// Warns of what is wrong with the input, and returns the exit status.
int status_after(const std::vector<std::string>& warnings, const Arguments& arguments);

void print_report(const model::Report& report, const Arguments& arguments,
                  const std::vector<std::string>& inputs);
// Prints a report of `inputs`, and returns the exit status.
int present(const model::Report& report, const std::vector<std::string>& inputs,
            const Arguments& arguments);
inline int present(const model::Report& report, const query::Log& log, const Arguments& arguments) {
  return present(report, std::vector{log.name()}, arguments);
}

}  // namespace evtool::cli
