#include <fmt/format.h>

#include "analysis/findings/rules.hpp"
#include "analysis/profile/views.hpp"
#include "analysis/profile/waits.hpp"
#include "base/escape.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

// The user's function with the most of a measure, if it has enough to dominate.
std::optional<OwnCost> dominant_function(const LoadedProfile* loaded, const Weight& whole) {
  constexpr u64 least_samples = 20;
  if (loaded == nullptr) return std::nullopt;
  const std::vector<OwnCost> costs = own_costs(own_profile(loaded->profile));
  if (costs.empty() || costs[0].weight.count < least_samples ||
      costs[0].weight.share_of(whole) < 0.3)
    return std::nullopt;
  return costs[0];
}

// The library function in which the most of its samples lie, if that has a good part of them.
std::string main_callee(const Profile& profile, const OwnCost& cost) {
  std::vector<bool> is_charged(profile.nodes.size());
  std::map<Profile::Id, Weight> leaves;
  for (Profile::Id id = 1; id < profile.nodes.size(); ++id) {
    const Profile::Function& function = profile.functions[profile.function_of(id)];
    is_charged[id] =
        function.is_own ? function.name == cost.name : is_charged[profile.nodes[id].parent];
    if (is_charged[id] && !function.is_own && function.is_named())
      leaves[profile.function_of(id)] += profile.nodes[id].self;
  }
  const auto most =
      std::ranges::max_element(leaves, {}, [](const auto& entry) { return entry.second.amount; });
  if (most == leaves.end() || most->second.share_of(cost.weight) < 0.2) return "";
  return fmt::format(" {} of that is in {}.", percent(most->second.share_of(cost.weight)),
                     profile.functions[most->first].name);
}

std::optional<Finding> allocator(Evidence& evidence, const Findings& findings) {
  const GcSummary& gc = evidence.gc().summary;
  const bool has_other_cause =
      find_rule(findings, "idle_gc") != nullptr || find_rule(findings, "forced_gc") != nullptr;
  const LoadedProfile* alloc =
      is_costly(gc.all.pauses.sum(), gc) && !has_other_cause ? evidence.profile("alloc") : nullptr;
  const Weight whole = alloc != nullptr ? alloc->profile.weight() : Weight{};
  const auto most = dominant_function(alloc, whole);
  if (!most) return std::nullopt;
  const double share = most->weight.share_of(whole);
  return Finding{
      .rule = "allocator",
      .summary = fmt::format("{} makes {} of the allocation, and GC takes {}.", most->described(),
                             percent(share), percent(gc.gc_share())),
      .evidence = fmt::format(
          "{} allocates {} of {}, with the libraries that it calls, and GC takes {} of the run.{}",
          most->described(), percent(share), human_bytes(whole.amount), percent(gc.gc_share()),
          main_callee(alloc->profile, *most)),
      .action =
          "Have it allocate less, above all of what stays alive: strict and unboxed data, Text for "
          "String, and no lists in between.",
      .command = "profile --alloc --mine",
      .cost = std::min(share * gc.gc_share(), 0.49),
      .place = most};
}

std::optional<Finding> waiting(Evidence& evidence, const TimeSplit& split) {
  if (!split.waiting_ns ||
      !is_mostly_waiting(split.elapsed_ns - *split.waiting_ns, split.elapsed_ns))
    return std::nullopt;
  const double share = ratio(*split.waiting_ns, split.elapsed_ns);
  Finding finding{
      .rule = "waiting",
      .summary = fmt::format("The program waits for {} of the run.", percent(share)),
      .evidence = fmt::format("Nothing was computed for {} of {}, so a CPU profile says little.",
                              human_time(*split.waiting_ns), human_time(split.elapsed_ns)),
      .action = "Record with --wall to see where it waits.",
      .command = evidence.scanned().imported ? "gc-report" : "threads --table blocked",
      .cost = share,
      .is_fault = false};
  const LoadedProfile* wall = evidence.profile("wall");
  if (wall == nullptr) return finding;
  std::vector<std::string> places;
  for (const auto& [state, cost] : own_waits(wall->profile)) {
    if (places.size() == 3 || 10 * cost.weight.amount < split.elapsed_ns) break;
    if (places.empty()) finding.place = cost;
    places.push_back(
        fmt::format("{} in {} ({})", human_time(cost.weight.amount), cost.described(), state));
  }
  finding.summary = fmt::format("The program waits for {} of the run{}{}.", percent(share),
                                finding.place ? ", mostly" : "", in_place(finding.place));
  if (!places.empty())
    finding.evidence += fmt::format(" Threads waited {}.", join(places, ", and "));
  finding.action =
      "If it should not be idle, speed up what it waits for, or wait for several things at once.";
  finding.command = "profile --wall --mine";
  return finding;
}

}  // namespace

std::optional<Finding> hot_function(const LoadedProfile* cpu, const TimeSplit& split) {
  if (cpu == nullptr) return std::nullopt;
  const Weight whole = cpu->profile.weight();
  const auto hot = dominant_function(cpu, whole);
  if (!hot) return std::nullopt;
  const std::string share = percent(hot->weight.share_of(whole));
  return Finding{
      .rule = "hot_function",
      .summary = fmt::format("{} takes {} of the CPU time.", hot->described(), share),
      .evidence = fmt::format("{} takes {} of {} of CPU time, with the libraries that it calls.{}",
                              hot->described(), share, human_time(whole.amount),
                              main_callee(cpu->profile, *hot)),
      .action = hot->is_named
                    ? "Call it less often, or give it a better algorithm or data structure."
                    : "Build with -g to see which function that is.",
      .command =
          hot->line != 0 ? "profile --annotate " + shell_word(hot->name) : "profile --mine --tree",
      .cost = ratio(split.running_ns.value_or(0), split.elapsed_ns) *
              ratio(hot->weight.amount, whole.amount - cpu->quality.gc.amount),
      .place = hot};
}

void find_costly_code(Evidence& evidence, const TimeSplit& split, Findings& findings) {
  add_finding(findings, allocator(evidence, findings));
  std::optional<Finding> waits = waiting(evidence, split);
  if (waits) return add_finding(findings, std::move(waits));
  std::optional<Finding> hot = hot_function(evidence.profile("cpu"), split);
  // Work that one thread does at a time is hot because of the lock, so the lock comes first.
  if (const Finding* lock = find_rule(findings, "contention"); hot && lock != nullptr)
    hot->cost = std::min(hot->cost, lock->cost);
  const auto forced = std::ranges::find(findings, "forced_gc", &Finding::rule);
  if (!hot || forced == findings.end() || forced->cost < 0.5)
    return add_finding(findings, std::move(hot));
  // A forced collection is sampled below its caller, which has then done nothing else wrong.
  forced->place = hot->place;
  forced->evidence += fmt::format(" They are sampled{}.", in_place(hot->place));
}

}  // namespace evtool::analysis
