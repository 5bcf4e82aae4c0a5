// The command line's definition, written out for man and for the shells.
#pragma once

#include <span>

#include "cli/command.hpp"

namespace evtool::cli {

std::string man_page(std::span<const Command> commands);
std::string bash_completions(std::span<const Command> commands);
std::string zsh_completions(std::span<const Command> commands);
std::string fish_completions(std::span<const Command> commands);

}  // namespace evtool::cli
