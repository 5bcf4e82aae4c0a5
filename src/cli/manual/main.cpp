// Run by the build: `evtool-manual man|bash|zsh|fish` prints that file.
#include <cstdio>

#include "cli/manual/manual.hpp"

int main(int argc, char** argv) {
  using namespace evtool::cli;
  const std::map<std::string_view, decltype(&man_page)> writers{{"man", man_page},
                                                                {"bash", bash_completions},
                                                                {"zsh", zsh_completions},
                                                                {"fish", fish_completions}};
  const auto writer = writers.find(argc == 2 ? argv[1] : "");
  if (writer == writers.end()) return wrong_usage;
  const bool written = std::fputs(writer->second(all_commands()).c_str(), stdout) >= 0;
  return written && std::fflush(stdout) == 0 ? done : unreadable;
}
