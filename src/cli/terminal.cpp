#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace evtool::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

class ProgressLine {
 public:
  explicit ProgressLine(std::string_view name) : name_(shorten(printable(base_name(name)), 40)) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  void update(std::uint64_t done, std::optional<std::uint64_t> total) {
    const bool has_ended = done == total || done == done_;
    done_ = done;
    if (has_ended) return erase();
    const auto now = std::chrono::steady_clock::now();
    if (now < next_) return;
    next_ = now + std::chrono::milliseconds(100);
    drawn_ = true;
    const std::string line = fmt::format("{}reading {}: {}\r", erase_line, name_,
                                         total ? percent(ratio(done, *total)) : human_bytes(done));
    std::fputs(line.c_str(), stderr);
  }

 private:
  void erase() {
    if (drawn_) std::fputs(erase_line, stderr);
    drawn_ = false;
  }

  std::string name_;
  std::chrono::steady_clock::time_point next_ =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  std::uint64_t done_ = 0;
  bool drawn_ = false;
};

}  // namespace

void say(std::string_view message) {
  std::fputs(fmt::format("evtool: {}\n", printable(message)).c_str(), stderr);
}

Input::Progress progress_line(const std::string& name) {
  if (!is_capable_terminal(STDERR_FILENO)) return {};
  return [line = std::make_shared<ProgressLine>(name)](
             std::uint64_t done, std::optional<std::uint64_t> total) { line->update(done, total); };
}

bool is_capable_terminal(int fd) {
  const char* type = std::getenv("TERM");
  return isatty(fd) != 0 && (type == nullptr || std::string_view(type) != "dumb");
}

bool wants_colour(int fd) {
  const char* refusal = std::getenv("NO_COLOR");
  return is_capable_terminal(fd) && (refusal == nullptr || *refusal == '\0');
}

std::optional<std::size_t> terminal_width(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

}  // namespace evtool::cli
