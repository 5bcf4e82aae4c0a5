// A claim about a run, with its evidence and what to do about it. Every verdict comes from these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/profile/own_profile.hpp"

namespace evtool::analysis {

struct Finding {
  std::string rule;
  std::string summary;  // One short sentence.
  std::string evidence;
  std::string action;
  std::string flag = {};     // Of the RTS or of GHC.
  std::string command = {};  // It shows more, and lacks `evtool` and the log.
  double cost = 0;           // The share of the run that it concerns, which ranks it.
  bool is_fault = true;      // Otherwise it is a fact that a healthy program may show too.
  std::optional<OwnCost> place = {};
  std::uint64_t memory_cost_bytes = 0;  // An estimate of the most that the flag adds.
  std::string logs = {};                // For the command, as a shell takes them.
  bool is_tuning = false;  // Its flag makes the collector faster, and the program need not change.
};

using Findings = std::vector<Finding>;

inline const Finding* find_rule(const Findings& findings, std::string_view rule) {
  const auto found = std::ranges::find(findings, rule, &Finding::rule);
  return found != findings.end() ? &*found : nullptr;
}

inline void add_finding(Findings& findings, std::optional<Finding> finding) {
  if (!finding) return;
  const auto rank = [](const Finding& one) { return std::pair(one.is_fault, one.cost); };
  findings.insert(std::ranges::upper_bound(findings, rank(*finding), std::greater<>(), rank),
                  std::move(*finding));
}

}  // namespace evtool::analysis
