// Opens a command's output, and prints its report and warnings.
#pragma once

#include "base/errors.hpp"
#include "base/output_file.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "evtool/reader.hpp"
#include "model/report.hpp"
#include "query/log.hpp"

namespace evtool::cli {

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
