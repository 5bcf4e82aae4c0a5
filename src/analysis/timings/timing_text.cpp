#include "analysis/timings/timing_text.hpp"

#include <filesystem>

#include "base/plain_text.hpp"
#include "base/text.hpp"

namespace evtool::analysis {
namespace {

namespace fs = std::filesystem;
constexpr auto npos = std::string_view::npos;

// Without colours, and without the no-break spaces of text copied from a web page.
std::string as_printed(std::string_view line) {
  std::string plain;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line.substr(i).starts_with("\u00a0")) {
      plain += ' ';
      ++i;
      continue;
    }
    // `gh run view --log` spells the escape character out.
    const bool spelled = line.substr(i).starts_with("^[[");
    if (!spelled && !line.substr(i).starts_with("\x1b[")) {
      plain += line[i];
      continue;
    }
    for (i += spelled ? 3 : 2; i < line.size() && line[i] < '@';) ++i;
  }
  return plain;
}

// What CI systems and build tools put before a line: fields ended by tabs, times, step numbers,
// anything in brackets, and `package> `. No pass's name looks like any of those.
std::string_view without_prefixes(std::string_view line, std::string_view& package) {
  line = trim(line);
  for (line.remove_prefix(line.rfind('\t') + 1);; line = trim(line)) {
    const std::string_view word = line.substr(0, line.find(' '));
    const std::size_t arrow = line.find("> ");
    const std::size_t bar = line.find("| ");
    if (word.size() == line.size() || word == "!!!") return line;
    if (word.starts_with('[') && line.find(']') != npos) {
      line.remove_prefix(line.find(']') + 1);
    } else if (arrow != npos && arrow != 0 && trim(line.substr(0, arrow)).find(' ') == npos) {
      package = trim(line.substr(0, arrow));
      line.remove_prefix(arrow + 1);
    } else if (bar != npos && trim(line.substr(0, bar)).find(' ') == npos) {
      line.remove_prefix(bar + 1);
    } else if (const std::string_view next = trim(line.substr(word.size()));
               (!is_lower(word[0]) && !is_upper(word[0])) || word == "AM" || word == "PM" ||
               word == "UTC" ||
               (word.size() <= 4 && is_digit(next[0]))) {  // The last is a month or a day.
      line.remove_prefix(word.size());
    } else {
      return line;
    }
  }
}

std::optional<double> leading_number(std::string_view text) {
  const auto quantity = parse_quantity(text.substr(0, text.find(' ')));
  return quantity && quantity->unit == Unit::none && quantity->value < 1e12
             ? std::optional(quantity->value)
             : std::nullopt;
}

struct Line {
  std::string_view label;
  u64 time_ns = 0;
  u64 bytes = 0;
};

std::optional<Line> parse_line(std::string_view line) {
  const bool verbose = strip_prefix(line, "!!! ");
  const std::string_view opener = verbose ? ": finished in " : ": alloc=";
  const std::string_view joint = verbose ? ", allocated " : " time=";
  const std::size_t first = line.rfind(opener);
  const std::size_t second = line.rfind(joint);
  if (first == npos || second == npos || second < first + opener.size()) return std::nullopt;
  const std::string_view left = line.substr(first + opener.size(), second - first - opener.size());
  const std::string_view right = line.substr(second + joint.size());
  const auto milliseconds = leading_number(verbose ? left : right);
  std::optional<u64> bytes = parse_integer<u64>(left);
  if (const auto mebibytes = leading_number(right); verbose && mebibytes)
    bytes = static_cast<u64>(*mebibytes * 0x1p20);
  if (!milliseconds || !bytes) return std::nullopt;
  return Line{line.substr(0, first), static_cast<u64>(std::llround(*milliseconds * 1e6)), *bytes};
}

// Cabal announces `Building library for pkg-1.0..` or `Building executable 'app' for pkg-1.0..`.
std::optional<std::string> announced_package(std::string_view line) {
  const std::size_t target = line.rfind(" for ");
  if (!line.starts_with("Building ") || target == npos) return std::nullopt;
  std::string_view name = line.substr(target + 5);
  name = name.substr(0, name.find_last_not_of('.') + 1);
  const auto quoted = split(line.substr(0, target), '\'');
  return std::string(name) + (quoted.size() == 3 ? ":" + std::string(quoted[1]) : "");
}

// In cabal's and stack's trees the package is a known folder; elsewhere it is the top one.
std::string package_of(const fs::path& relative) {
  const std::vector<fs::path> parts(relative.begin(), relative.end());
  for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
    if (parts[i] == ".stack-work") return parts[i - 1];
    const std::string before = parts[i - 1];
    if (before.size() <= 4 || !before.starts_with("ghc-") || !is_digit(before[4])) continue;
    const bool is_component = i + 3 < parts.size() && parts[i + 1].string().size() == 1;
    return parts[i].string() + (is_component ? ":" + parts[i + 2].string() : "");
  }
  std::string folders;
  for (std::size_t i = 0; i + 1 < parts.size() && !is_upper(parts[i].string()[0]); ++i)
    folders += (i == 0 ? "" : "/") + parts[i].string();
  return folders;
}

}  // namespace

u32 TimingText::process_for(std::string_view package) {
  const u32 id = timings_.marks.names.intern(package);
  return timings_.packages[id] = id;
}

void TimingText::add(std::string_view package, std::string_view text, u64 time_ns, u64 bytes) {
  Interner& names = timings_.marks.names;
  const query::PassLabel label = query::parse_pass_label(text);
  query::CompilerPass pass;
  pass.process = process_for(package);
  Stream& stream = streams_[pass.process];
  pass.name = names.intern(label.name);
  pass.module = label.follows_module ? stream.last_module : names.intern(label.module);
  if (pass.module != 0) stream.last_module = pass.module;
  // Text has no clock, so passes are laid end to end to keep their order.
  pass.time = {timings_.extent.end_ns, timings_.extent.end_ns + time_ns};
  timings_.extent.end_ns = pass.time.end_ns;
  pass.self_ns = time_ns;
  pass.alloc_bytes = pass.self_alloc_bytes = bytes;
  if (label.name == "ConsistencyCheck") {
    pass.depth = 1;
    pass.reenters_module = true;
    stream.checks[pass.module] = pass;
  } else if (const auto check = label.name == "Renamer/typechecker"
                                    ? stream.checks.extract(pass.module)
                                    : decltype(stream.checks)::node_type()) {
    pass.self_ns -= std::min(time_ns, check.mapped().self_ns);
    pass.self_alloc_bytes = bytes - std::min(bytes, check.mapped().alloc_bytes.value_or(0));
  }
  timings_.add(pass);
}

u64 TimingText::read(ByteSource& source, std::string_view package) {
  timings_.from_text = true;
  std::string current(package);
  std::optional<std::pair<std::string, bool>> previous;  // The last label, and if -v2 gave it.
  u64 found = 0;
  std::function<void()> pending;
  for_each_line(source, [&](std::string_view raw) {
    if (!contains(raw, "alloc") && !contains(raw, "Building")) return;
    const std::string plain = as_printed(raw);
    std::string_view prefixed;
    const std::string_view text = without_prefixes(plain, prefixed);
    if (auto announced = announced_package(text)) current = std::move(*announced);
    const auto line = parse_line(text);
    if (!line) return;
    // With both flags each pass is printed twice in a row, and the second has exact bytes.
    const bool verbose = text.starts_with("!!!");
    const bool repeats = !verbose && previous == std::pair(std::string(line->label), true);
    if (pending && !repeats) pending();
    found += repeats ? 0 : 1;
    previous = {std::string(line->label), verbose};
    pending = [this, owner = std::string(prefixed.empty() ? current : prefixed),
               label = previous->first,
               line = *line] { add(owner, label, line.time_ns, line.bytes); };
  });
  if (pending) pending();
  return found;
}

u64 TimingText::read_folder(const std::string& folder) {
  std::vector<fs::path> files;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (entry.path().extension() == ".dump-timings" && entry.is_regular_file())
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  u64 found = 0;
  for (const fs::path& file : files)
    found += read(*open_source(file), package_of(file.lexically_relative(folder)));
  return found;
}

}  // namespace evtool::analysis
