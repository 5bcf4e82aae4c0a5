// Messages and progress on stderr, and what the terminal can do.
#pragma once

#include "base/input.hpp"

namespace evtool::cli {

// One line on stderr, after `evtool: `. Control codes in it are made harmless.
void say(std::string_view message);

// Draws a line on stderr once a read has taken a while, if that is a terminal. The line is erased
// when the input is read to its end or let go.
Input::Progress progress_line(const std::string& name);

bool is_capable_terminal(int fd);
bool wants_colour(int fd);
std::optional<std::size_t> terminal_width(int fd);

}  // namespace evtool::cli
