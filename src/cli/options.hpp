// The options that mean the same in every command.
#pragma once

#include "cli/command.hpp"

namespace evtool::cli {

Option log_argument();
Option logs_argument();
Option output_option();
Option format_option(std::vector<std::string> extra_formats = {});
Option strict_option();
Option top_option();
Option table_option();
Option debug_dir_option();
Option all_frames_option();
Options selection_options();
Options rendering_options(std::vector<std::string> extra_formats = {});
// The log, the selection, the rendering and --strict.
Options report_options(const Option& logs = log_argument());

}  // namespace evtool::cli
