#include <fmt/format.h>

#include "base/plain_text.hpp"
#include "cli/common.hpp"
#include "record/resymbolize.hpp"
#include "symbols/symbolizer.hpp"

namespace evtool::cli {
namespace {

std::optional<u64> parse_address(std::string_view text) {
  if (!strip_prefix(text, "0x")) strip_prefix(text, "0X");
  return parse_integer<u64>(text, 16);
}

std::vector<u64> addresses_from(const std::vector<std::string>& words) {
  std::vector<u64> addresses;
  const auto add = [&](std::string_view word, const std::string& where) {
    const auto address = parse_address(word);
    if (!address)
      throw UsageError(
          fmt::format("{}\"{}\" is not a hexadecimal address", where, word.substr(0, 40)));
    addresses.push_back(*address);
  };
  if (!words.empty() && words != std::vector<std::string>{"-"}) {
    for (const std::string& word : words) add(word, "");
    return addresses;
  }
  u64 number = 0;
  for_each_line(
      *open_source("-"),
      [&](std::string_view line) {
        const std::string where = fmt::format("stdin, line {}: ", ++number);
        for (std::size_t end = 0; !(line = trim(line.substr(end))).empty();) {
          end = std::min(line.find_first_of(" \t,", 1), line.size());
          add(line.substr(0, end), where);
          if (end < line.size()) ++end;
        }
      },
      std::size_t{64} << 20);
  return addresses;
}

int name_addresses(const Arguments& arguments) {
  if (arguments.list("--exe").size() != 1)
    throw UsageError("addresses belong to one binary, so give --exe once");
  const auto addresses = addresses_from(arguments.list("INPUT"));
  Symbolizer symbolizer(std::make_shared<const ElfFile>(arguments.text("--exe")),
                        arguments.list("--debug-dir"));
  Table table{"addresses",
              "",
              {{"address", "address"},
               {"function", "", Unit::none, data_only},
               {"module", "", Unit::none, data_only},
               {"file", "", Unit::none, data_only},
               {"line", "", Unit::none, data_only},
               {"column", "", Unit::none, data_only},
               {"raw_name", "", Unit::none, data_only},
               {"inlined_into", "", Unit::none, data_only},
               {"label", "function"},
               {"location", "where"}}};
  table.stream = [&](const RowVisitor& visit) {
    for (const u64 address : addresses) {
      const Resolved r = symbolizer.resolve(address);
      const bool named = !r.function.empty();
      visit({address_cell(address), text_or_null(r.function),
             known_if(named || r.line != 0, text_or_null(r.module)), text_or_null(r.file),
             known_if(r.line != 0, r.line), known_if(r.column != 0, r.column),
             text_or_null(r.raw_name), text_or_null(r.inlined_into),
             named             ? r.function
             : r.group.empty() ? "unknown"
                               : "unknown " + r.group,
             known_if(r.line != 0, fmt::format("{}:{}", r.file, r.line))});
    }
  };
  Report report;
  report.tables.push_back(std::move(table));
  print_report(report, arguments, arguments.list("--exe"));
  return done;
}

int name_log(const Arguments& arguments, const std::string& name) {
  if (!arguments.has("--output"))
    throw UsageError("give -o OUT to write the log with new names, or --exe BIN to name addresses");
  Input input(name, progress_line(name));
  auto inputs = arguments.list("--exe");
  inputs.push_back(name);
  const auto output = open_output(arguments, inputs);
  refuse_terminal(*output);
  const Resymbolized result =
      resymbolize(input, *output, arguments.list("--exe"), arguments.list("--debug-dir"));
  for (const std::string& warning : result.warnings) say("warning: " + warning);
  const bool whole = warn_of_problems(input.name(), result.diagnostics);
  if (!whole && arguments.has("--strict")) return unreadable;
  output->commit();
  say(fmt::format("{} of {} have a name ({} had before), and {} a line", human_count(result.named),
                  counted(result.frames, "address"), human_count(result.named_before),
                  human_count(result.with_lines)));
  return done;
}

int run(const Arguments& arguments) {
  const auto words = arguments.list("INPUT");
  const bool is_log =
      words.size() == 1 && words[0] != "-" && !parse_address(words[0]) && arguments.has("--output");
  if (arguments.has("--exe") && !is_log) return name_addresses(arguments);
  if (words.size() > 1) throw UsageError("give one log, or --exe BIN and addresses");
  return name_log(arguments, words.empty() ? log_names(arguments)[0] : words[0]);
}

}  // namespace

Command symbolize_command() {
  return {
      "symbolize",
      "Which function and source line is this address?",
      {"evtool symbolize --exe ./prog 0x408b20",
       "evtool symbolize prog.eventlog --debug-dir debug -o named.eventlog"},
      {Option{"INPUT", "",
              "A recording to name again, or link-time addresses in hex. Default with --exe: "
              "addresses on stdin"}
           .many(),
       Option{"--exe", "FILE", "The binary. With a log, it must have a recorded build id"}.many(),
       Option{"--debug-dir", "DIR", "Look for separate debug files here too"}.many(),
       format_option(), output_option(), strict_option()},
      run};
}

}  // namespace evtool::cli
