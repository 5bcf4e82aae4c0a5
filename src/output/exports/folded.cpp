#include "base/text.hpp"
#include "output/exports/stacks.hpp"

namespace evtool::output {

using namespace model;

namespace {

std::string frame_text(std::string_view name) {
  std::string text = printable(name);
  std::ranges::replace(text, ';', ':');
  // flamegraph.pl takes a second number at the end of a line for a differential profile.
  const std::size_t before_number = text.find_last_not_of("0123456789.");
  if (before_number != std::string::npos && text[before_number] == ' ') text[before_number] = '_';
  return text.empty() ? "_" : text;
}

}  // namespace

void write_folded(const Profile& profile, OutputBuffer& out) {
  const Profile merged = profile.by_function();
  std::vector<std::string> names;
  names.reserve(merged.functions.size());
  for (const Profile::Function& function : merged.functions)
    names.push_back(frame_text(function.name));
  for (Profile::Id id = 1; id < merged.nodes.size(); ++id) {
    if (merged.nodes[id].self.count == 0) continue;
    const auto path = merged.path_up(id);
    for (auto node = path.rbegin(); node != path.rend(); ++node) {
      out.put(names[merged.function_of(*node)]);
      out.put(*node == id ? ' ' : ';');
    }
    out.put(fmt::format("{}\n", merged.measure.size_of(merged.nodes[id].self)));
    out.flush_if_full();
  }
}

}  // namespace evtool::output
