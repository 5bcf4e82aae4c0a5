#include "gate/diff.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "gate/change.hpp"
#include "model/measure.hpp"

namespace evtool::gate {

using namespace model;

namespace {

struct Moved {
  MetricPath path;
  Change change;
};

// Each headline figure that both runs can give.
std::vector<Moved> compare(const Metrics& before, const Metrics& after) {
  std::vector<Moved> all;
  for (const MetricGroup& group : after.groups) {
    const MetricGroup* old_group = before.group(group.name);
    if (old_group == nullptr) continue;
    const auto compare_row = [&](const std::string& row) {
      for (std::size_t column = 0; column < group.keys.size(); ++column) {
        if (!group.is_headline(group.keys[column].name)) continue;
        MetricPath path{&group, row, column};
        if (const auto change = change_of(path, before, after))
          all.push_back({std::move(path), *change});
      }
    };
    for (const auto& entry : group.rows) compare_row(entry.first);
    for (const auto& entry : old_group->rows) {
      if (!group.rows.contains(entry.first)) compare_row(entry.first);
    }
  }
  return all;
}

// Sizes in different units cannot be ranked together, so the table's main unit goes first.
void rank(std::vector<Moved>& moves, Unit main_unit) {
  std::ranges::stable_sort(moves, std::greater<>(), [&](const Moved& moved) {
    const double amount = std::abs(moved.change.amount());
    const bool is_main = moved.path.key().unit == main_unit;
    return std::pair(
        is_main,
        is_main ? amount : ratio(amount, std::max(moved.change.before, moved.change.after)));
  });
}

Table change_table(std::string key, std::string title, const std::vector<Moved>& moves) {
  Table table{std::move(key),
              std::move(title),
              {{"old", "old"},
               {"new", "new"},
               {"change", "change"},
               {"relative_change", "by"},
               {"unit", "", Unit::none, data_only},
               {"at_least", "", Unit::none, data_only},
               {"name", "metric"}},
              8};
  for (const auto& [path, change] : moves) {
    const Unit unit = path.key().unit;
    table.rows.push_back(
        {figure_cell(change.before, unit), figure_cell(change.after, unit),
         figure_cell(change.amount(), unit).as_change(),
         figure_cell(unit == Unit::fraction ? std::nullopt : change.relative(), Unit::fraction)
             .as_change(),
         unit_name(unit), change.is_bound, path.name()});
  }
  return table;
}

std::string describe(const Moved& moved) {
  const Unit unit = moved.path.key().unit;
  return fmt::format("{} {} from {} to {}", moved.path.name(),
                     moved.change.amount() > 0 ? "rose" : "fell", human(moved.change.before, unit),
                     human(moved.change.after, unit));
}

std::string verdict(const std::vector<Moved>& repeatable, const std::vector<Moved>& sampled,
                    bool any_moved) {
  if (!any_moved) return "Nothing changed.";
  const auto notable = std::ranges::find_if(repeatable, [](const Moved& moved) {
    return std::abs(moved.change.relative().value_or(1)) >= 0.01;
  });
  std::string text = notable != repeatable.end() ? describe(*notable) + "."
                                                 : "No repeatable figure moved by 1% or more.";
  // A caller's total only follows from where the time itself went.
  const auto hottest = std::ranges::find_if(sampled, [](const Moved& moved) {
    return moved.path.group->name == "profile.functions" && moved.path.key().name == "self_share";
  });
  if (hottest != sampled.end()) text += fmt::format(" {}.", describe(*hottest));
  return text;
}

void note_one_sided(Report& report, const Metrics& has, const Metrics& lacks) {
  std::vector<std::string_view> names;
  for (const std::string_view name : analysis::report_names()) {
    const auto has_data = [&](const Metrics& run) {
      return run.group(name) != nullptr && !run.group(name)->rows.empty();
    };
    if (has_data(has) && !has_data(lacks)) names.push_back(name);
  }
  if (!names.empty())
    report.notes.push_back(
        fmt::format("Not compared, as {} has none: {}.", lacks.source, join(names, ", ")));
}

}  // namespace

Report diff_report(const Metrics& before, const Metrics& after) {
  require_like_measures(before, after);
  std::map<analysis::Variation, std::vector<Moved>> moves;
  const std::vector<Moved> all = compare(before, after);
  const auto tests = static_cast<std::size_t>(
      std::ranges::count(all, analysis::Variation::sampled,
                         [](const Moved& moved) { return variation_of(moved.path); }));
  u64 within_noise = 0;
  for (const Moved& moved : all) {
    // A profile's other counts only restate its whole amount.
    const bool is_whole =
        !moved.path.group->is_table() && variation_of(moved.path) == analysis::Variation::sampled;
    const bool restates =
        is_whole && (moved.path.key().name != after.amount_key(moved.path.group->name) ||
                     moved.path.group->name == "alloc");
    if (moved.change.amount() == 0 || restates) continue;
    if (!is_beyond_noise(moved.change.evidence, tests)) {
      ++within_noise;
    } else {
      // More samples in all may only mean a slower machine.
      moves[is_whole ? analysis::Variation::noisy : variation_of(moved.path)].push_back(moved);
    }
  }
  const bool any_moved = !moves.empty() || within_noise != 0;
  rank(moves[analysis::Variation::repeatable], Unit::bytes);
  rank(moves[analysis::Variation::sampled], Unit::fraction);
  rank(moves[analysis::Variation::noisy], Unit::ns);

  Report report;
  report.name = "diff";
  report.complete = before.complete && after.complete;
  report.verdict = verdict(moves[analysis::Variation::repeatable],
                           moves[analysis::Variation::sampled], any_moved);
  if (all.empty()) report.set_empty("the two runs have no figure in common.");
  report.metrics = {{"compared", "", Unit::count, all.size()},
                    {"within_noise", "", Unit::count, within_noise}};
  report.tables = {change_table("repeatable", "Repeatable: bytes and counts",
                                moves[analysis::Variation::repeatable]),
                   change_table("profile", "Profile: shares that moved beyond sampling noise",
                                moves[analysis::Variation::sampled]),
                   change_table("noisy", "Noisy: times, which vary from run to run",
                                moves[analysis::Variation::noisy])};
  if (within_noise != 0)
    report.notes.push_back(fmt::format("Sampling noise explains {} in the profile.",
                                       counted(within_noise, "difference")));
  if (std::ranges::any_of(all, [](auto& m) { return m.change.is_bound && m.change.amount() != 0; }))
    report.notes.emplace_back(
        "A baseline keeps only its largest rows. One that it lacks is taken at the most it could "
        "have been.");
  note_one_sided(report, before, after);
  note_one_sided(report, after, before);
  return report;
}

}  // namespace evtool::gate
