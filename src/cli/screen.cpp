#include "cli/screen.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

namespace evtool::cli {

namespace {

void send_to_screen(const char* codes) {
  std::fputs(codes, stdout);
  std::fflush(stdout);
}

}  // namespace

Screen::Screen() {
  if (termios modes{};
      tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &modes) == 0) {
    keyboard_ = modes;
    modes.c_lflag &= ~tcflag_t{ICANON | ECHO};
    modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
    // Ctrl-Z would hand the shell a terminal in this state.
    modes.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  send_to_screen("\x1b[?1049h\x1b[?25l");
}

Screen::~Screen() {
  send_to_screen("\x1b[?25h\x1b[?1049l");
  if (keyboard_) tcsetattr(STDIN_FILENO, TCSAFLUSH, &*keyboard_);
}

void Screen::clear() { send_to_screen("\x1b[H\x1b[J"); }

std::size_t Screen::rows() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row != 0 ? size.ws_row : 24;
}

bool Screen::wants_to_quit() const {
  for (char key = 0; keyboard_ && read(STDIN_FILENO, &key, 1) == 1;) {
    if (key == 'q' || key == 'Q') return true;
  }
  return false;
}

}  // namespace evtool::cli
