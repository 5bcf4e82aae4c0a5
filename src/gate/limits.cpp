#include "gate/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "gate/toml.hpp"

namespace evtool::gate {
namespace {

class Budget {
 public:
  explicit Budget(const std::string& file_name) : file_name_(file_name) {}

  std::vector<Limit> read(std::string_view text) {
    const toml::table file = parse(text);
    for (const auto& [key, node] : file) {
      std::string name = lowercase(key.str());
      std::ranges::replace(name, '_', '-');
      const auto* bound = std::ranges::find(bound_names, name);
      if (bound == bound_names.end() || !node.is_table())
        throw UsageError(fmt::format("{}: \"{}\" is not one of the tables [{}]",
                                     place(node.source().begin.line), key.str(),
                                     join(bound_names, "], [")));
      add(static_cast<Bound>(bound - bound_names.begin()), "", node);
    }
    if (by_line_.empty()) throw UsageError(file_name_ + ": it sets no limit");
    std::vector<Limit> limits;
    limits.reserve(by_line_.size());
    for (auto& entry : by_line_) limits.push_back(std::move(entry.second));
    return limits;
  }

 private:
  [[nodiscard]] std::string place(std::size_t line) const {
    return fmt::format("{}:{}", file_name_, line);
  }

  [[nodiscard]] toml::table parse(std::string_view text) const {
    // Each dot of a key costs the parser a stack frame.
    constexpr std::size_t longest_line = 2000;
    const auto lines = split(text, '\n');
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (lines[i].size() > longest_line)
        throw UsageError(
            fmt::format("{}: the line is longer than {} bytes", place(i + 1), longest_line));
    }
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      throw UsageError(
          fmt::format("{}: {}. A limit reads like gc.max_pause_ns = \"10ms\", in straight quotes",
                      place(error.source().begin.line), error.description()));
    }
  }

  // TOML takes the dots of a bare name for nested tables.
  void add(Bound bound, const std::string& metric, const toml::node& node) {
    if (const toml::table* table = node.as_table()) {
      for (const auto& [key, inner] : *table)
        add(bound, fmt::format("{}{}{}", metric, metric.empty() ? "" : ".", key.str()), inner);
      return;
    }
    const std::size_t line = node.source().begin.line;
    if (!node.is_string() && !node.is_number())
      throw UsageError(
          fmt::format("{}: the limit of {} must be a number or a string", place(line), metric));
    const std::string value = node.is_string()    ? node.value_or(std::string())
                              : node.is_integer() ? std::to_string(node.value_or(std::int64_t{0}))
                                                  : fmt::format("{}", node.value_or(0.0));
    by_line_.emplace(line, make_limit(bound, metric, value, place(line)));
  }

  const std::string& file_name_;
  std::multimap<std::size_t, Limit> by_line_;
};

}  // namespace

void Limit::refuse(std::string_view why) const {
  throw UsageError(fmt::format("{}: {}", origin, why));
}

Limit make_limit(Bound bound, std::string_view metric, std::string_view value, std::string origin) {
  Limit limit{bound, std::string(trim(metric)), std::move(origin)};
  std::string_view number = trim(value);
  if (bound == Bound::max_increase) strip_prefix(number, "+");
  const auto quantity = parse_quantity(number);
  if (!quantity)
    limit.refuse(fmt::format(
        "\"{}\" is not a quantity; write it like 10ms, 1.5 GiB, 200 MB, 20% or 1_000_000{}", value,
        contains(value, ",") ? ", without a comma" : ""));
  limit.quantity = *quantity;
  return limit;
}

Limit parse_limit(Bound bound, std::string_view text) {
  const std::string origin =
      fmt::format("--{} {}", bound_names.at(static_cast<std::size_t>(bound)), text);
  // The name of a Haskell operator may hold one too.
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos)
    throw UsageError(origin + ": write METRIC=VALUE; `evtool check --list` names the metrics");
  return make_limit(bound, text.substr(0, equals), text.substr(equals + 1), origin);
}

std::vector<Limit> parse_budget(std::string_view text, const std::string& file_name) {
  return Budget(file_name).read(text);
}

}  // namespace evtool::gate
