// A pattern that a user typed. It matches text that contains it, either literally or as a POSIX
// extended regular expression: Haskell names are full of `$`, `.` and `(`.
#pragma once

#include <regex.h>

#include <memory>
#include <string>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace evtool {

class Pattern {
 public:
  explicit Pattern(std::string text) : text_(std::move(text)) {
    // Such as [GC], which as an expression would match nearly everything.
    if (text_.starts_with('[') && text_.find(']') == text_.size() - 1) return;
    if (text_.find_first_of(".*+?[(|^${") == std::string::npos) return;
    refuse_huge_repetition();
    auto compiled = std::make_unique<regex_t>();
    if (regcomp(compiled.get(), text_.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return;
    regex_.reset(compiled.release(), [](regex_t* regex) {
      regfree(regex);
      std::default_delete<regex_t>()(regex);
    });
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool matches(std::string_view subject) const {
    return contains(subject, text_) ||
           (regex_ && regexec(regex_.get(), std::string(subject).c_str(), 0, nullptr, 0) == 0);
  }

 private:
  // Repetition counts multiply, so a short pattern could take all memory to compile.
  void refuse_huge_repetition() const {
    constexpr double most_copies = 1000;
    double copies = 1;
    for (const std::string_view part : split(text_, '}')) {
      const std::size_t open = part.rfind('{');
      if (open == std::string_view::npos) continue;
      std::uint64_t most = 1;
      for (const std::string_view bound : split(part.substr(open + 1), ','))
        most = std::max(most, parse_integer<std::uint64_t>(bound).value_or(0));
      copies *= static_cast<double>(most);
    }
    if (copies > most_copies)
      throw UsageError("the counts in {} of the pattern \"" + text_ +
                       "\" multiply to more than 1000");
  }

  std::string text_;
  std::shared_ptr<regex_t> regex_;
};

}  // namespace evtool
