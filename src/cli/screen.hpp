// The terminal's second screen, for a live view. All is put back when this goes.
#pragma once

#include <termios.h>

#include <optional>

namespace evtool::cli {

class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  static void clear();
  [[nodiscard]] static std::size_t rows();
  // Whether q has been pressed.
  [[nodiscard]] bool wants_to_quit() const;

 private:
  std::optional<termios> keyboard_;
};

}  // namespace evtool::cli
