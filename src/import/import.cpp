#include "import/import.hpp"

#include <fmt/format.h>

#include "base/plain_text.hpp"
#include "base/text.hpp"
#include "eventlog/layout.hpp"
#include "import/compiler_lines.hpp"
#include "import/importers.hpp"

namespace evtool::import {
namespace {

std::string first_lines(std::string_view head) {
  std::string lines;
  for_each_line(*memory_source(head),
                [&](std::string_view line) { lines.append(as_printed(line)) += '\n'; });
  return std::string(trim(lines));
}

// Any program may say that a job finished in some milliseconds, so that alone is not enough.
bool has_timing_line(ByteSource& text) {
  bool found = false;
  for_each_line(text, [&](std::string_view line) {
    found = found || (looks_like_timing(as_printed(line)) &&
                      (contains(line, "alloc") || contains(line, "!!!")));
  });
  return found;
}

}  // namespace

std::string Imported::description() const {
  if (profile) return "a .prof file";
  if (has_censuses) return "a .hp file";
  if (has_timings) return statistics ? "GHC's timings with +RTS statistics" : "GHC's timings";
  return statistics ? "the runtime's statistics" : "text";
}

std::vector<std::string_view> Imported::commands() const {
  std::vector<std::string_view> all{"explain"};
  if (profile) all.insert(all.end(), {"profile", "export"});
  if (has_censuses) all.emplace_back("heap");
  if (has_timings) all.emplace_back("timings");
  if (statistics) all.emplace_back("gc-report");
  if (statistics && has_clock()) all.emplace_back("export");
  all.insert(all.end(), {"report", "check", "diff", "info"});
  return all;
}

// A log's header is full of zero bytes. Text has none, unless it is UTF-16 and says so.
bool is_text(std::string_view head) {
  using namespace std::string_view_literals;
  return !head.empty() && !contains(head, header_magic) &&
         !head.starts_with("version https://git-lfs") && !head.starts_with("\xff\xfeh\0d\0r\0"sv) &&
         (is_utf16(head) || head.find('\0') == std::string_view::npos);
}

bool is_other_json(std::string_view head) {
  const std::string lines = first_lines(head);
  return lines.starts_with('{') && !is_profile_json(lines) && !contains(lines, "\"span\":");
}

Imported read_text(Input& text, ByteSink& events) {
  const std::string head = first_lines(text.head());
  text.make_seekable(largest_text);
  Imported imported;
  Writer writer(events, standard_header());
  const auto source = text.stream();
  if (is_heap_profile(head)) {
    read_heap_profile(*source, writer, imported);
  } else if (is_profile_json(head)) {
    read_profile_json(*source, imported);
  } else if (is_profile_text(head)) {
    read_profile_text(*source, imported);
  } else {
    read_statistics(*source, writer, imported);
    imported.has_timings = has_timing_line(*text.stream());
  }
  if (const auto fault = source->fault())
    imported.problems.push_back(fmt::format("{}: {}", text.name(), *fault));
  constexpr std::size_t most_words = 200;
  ProgramArgs program;
  for (const std::string_view word : imported.command) {
    if (program.args.size() < most_words)
      program.args.push_back(word.substr(0, std::min(word.find('\0'), most_words)));
  }
  writer.write(0, {}, program);
  writer.finish();
  return imported;
}

}  // namespace evtool::import
