#include "base/units.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <span>

#include "base/text.hpp"

namespace evtool {
namespace {

std::string scaled(double value, double step, std::span<const char* const> names) {
  std::size_t index = 0;
  for (; std::abs(value) >= 999.5 && index + 1 < names.size(); ++index) value /= step;
  const double size = std::abs(value);
  const int decimals = index == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, names[index]);
}

std::string grouped(double value) {
  if (value != std::round(value)) return fmt::format("{:.2f}", value);
  std::string digits = fmt::format("{:.0f}", std::abs(value));
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return value < 0 ? "-" + digits : digits;
}

struct Suffix {
  std::string_view text;
  double factor;
  Unit unit;
};
constexpr double kib = 1024;
constexpr std::array<Suffix, 25> suffixes{{
    {"", 1, Unit::none},          {"%", 0.01, Unit::fraction},  {"ns", 1, Unit::ns},
    {"us", 1e3, Unit::ns},        {"µs", 1e3, Unit::ns},        {"μs", 1e3, Unit::ns},
    {"ms", 1e6, Unit::ns},        {"s", 1e9, Unit::ns},         {"sec", 1e9, Unit::ns},
    {"min", 60e9, Unit::ns},      {"h", 3600e9, Unit::ns},      {"b", 1, Unit::bytes},
    {"byte", 1, Unit::bytes},     {"bytes", 1, Unit::bytes},    {"kb", 1e3, Unit::bytes},
    {"mb", 1e6, Unit::bytes},     {"gb", 1e9, Unit::bytes},     {"tb", 1e12, Unit::bytes},
    {"kib", kib, Unit::bytes},    {"mib", 0x1p20, Unit::bytes}, {"gib", 0x1p30, Unit::bytes},
    {"tib", 0x1p40, Unit::bytes}, {"k", kib, Unit::bytes},      {"m", 0x1p20, Unit::bytes},
    {"g", 0x1p30, Unit::bytes},
}};

}  // namespace

std::string human(double value, Unit unit) {
  static constexpr std::array sizes{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  static constexpr std::array times{"ns", "µs", "ms", "s"};
  switch (unit) {
    case Unit::count:
      return grouped(value);
    case Unit::bytes:
      return scaled(value, kib, sizes);
    case Unit::bytes_per_second:
      return scaled(value, kib, sizes) + "/s";
    case Unit::ns:
      return scaled(value, 1000, times);
    case Unit::fraction:
      return fmt::format("{:.1f}%", value * 100);
    case Unit::none:
      break;
  }
  return fmt::format("{}", value);
}

std::string human_change(double value, Unit unit) {
  if (unit == Unit::fraction && value >= 9) return "×" + human_count(std::round(value + 1));
  return (value > 0 ? "+" : "") + human(value, unit);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  const bool ends_in_s = noun.ends_with('s');
  return fmt::format("{} {}{}", human_count(count), noun, count == 1 ? "" : ends_in_s ? "es" : "s");
}

std::optional<Quantity> parse_quantity(std::string_view text) {
  std::string plain = lowercase(trim(text));
  std::erase(plain, '_');
  if (plain.empty() || !(is_digit(plain[0]) || plain[0] == '.')) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
  if (error != std::errc{}) return std::nullopt;
  std::string_view suffix = trim(end);
  strip_prefix(suffix, "\u00a0");
  const bool rate = strip_suffix(suffix, "/s");
  for (const Suffix& known : suffixes) {
    if (known.text != suffix || (rate && known.unit != Unit::bytes)) continue;
    // Dividing keeps 7% equal to 0.07.
    const double value = known.unit == Unit::fraction ? number / 100 : number * known.factor;
    const bool whole = known.unit == Unit::ns || known.unit == Unit::bytes;
    if (value >= 0x1p63) return std::nullopt;
    return Quantity{whole ? std::round(value) : value, rate ? Unit::bytes_per_second : known.unit};
  }
  return std::nullopt;
}

std::optional<std::uint64_t> parse_duration_ns(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (!quantity || quantity->unit != Unit::ns) return std::nullopt;
  return static_cast<std::uint64_t>(quantity->value);
}

}  // namespace evtool
