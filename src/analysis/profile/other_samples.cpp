#include "analysis/profile/other_samples.hpp"

#include <fmt/format.h>

#include <set>

#include "eventlog/definitions.hpp"
#include "evtool/error.hpp"
#include "symbols/haskell/haskell_name.hpp"
#include "symbols/haskell/source_span.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

using Code = Profile::Code;

Profile::Id add_entry(Profile& profile, const query::ProgramNames::Entry& entry) {
  const symbols::SourceSpan span = symbols::parse_source_span(entry.location);
  const bool is_built_in =
      entry.label == entry.module || entry.module == "PROFILING" || entry.module == "MAIN";
  const std::string name = entry.label.empty()
                               ? fmt::format("<local {} in {}>", entry.description, entry.module)
                           : is_built_in ? std::string(entry.label)
                                         : fmt::format("{}.{}", entry.module, entry.label);
  const Code code = entry.label.empty() ? Code::nameless
                    : is_built_in       ? Code::other
                                        : Code::haskell;
  return profile.add_location(
      {name, std::string(entry.module), std::string(span.file), span.line, code}, span.file,
      span.line);
}

// The runtime's own cost centres are left out of a .prof file, and so by default here.
bool is_runtime_centre(std::string_view label, std::string_view location) {
  return location == "<built-in>" && label != "MAIN";
}

Profile::Id add_label(Profile& profile, std::string name, Code code = Code::other) {
  return profile.add_location({std::move(name), "", "", 0, code}, "", 0);
}

}  // namespace

std::vector<std::string> fill_from_tree(Profile& profile, const import::CostCentreTree& tree,
                                        const ProfileOptions& options) {
  const bool is_alloc = options.measure == Measure::alloc().name;
  profile.event = is_alloc ? "" : "ticks";
  profile.measure = is_alloc            ? Measure::alloc()
                    : tree.tick_ns != 0 ? Measure::cpu(tree.tick_ns)
                                        : Measure::counted(profile.event);
  profile.measure.is_sampled = !is_alloc;
  const auto weight_of = [&](const import::CostCentreTree::Node& node) {
    return is_alloc ? Weight{node.bytes != 0 ? 1U : 0U, node.bytes}
                    : Weight{node.ticks, node.ticks * profile.measure.period};
  };
  std::vector<Profile::Id> locations;
  locations.reserve(tree.centres.size());
  for (const auto& [label, module, location] : tree.centres) {
    const std::string written =
        label.starts_with('$') && !options.raw_names ? symbols::written_name(label) : "";
    locations.push_back(
        add_entry(profile, {written.empty() ? label : written, module, location, "cost centre"}));
  }
  // As in a log, MAIN is not shown as the caller of everything.
  std::vector<std::optional<Profile::Id>> node_of{Profile::root};
  for (const import::CostCentreTree::Node& node : std::span(tree.nodes).subspan(1)) {
    const import::CostCentreTree::Centre& centre = tree.centres[node.centre];
    const bool is_hidden = node.parent == 0 && is_runtime_centre(centre.label, centre.location) &&
                           options.with_gc != true;
    const auto parent = is_hidden ? std::nullopt : node_of[node.parent];
    node_of.push_back(parent ? std::optional(profile.add_child(*parent, locations[node.centre]))
                             : std::nullopt);
    if (const auto id = node_of.back()) profile.nodes[*id].self += weight_of(node);
  }
  for (const auto& [name, node] :
       {std::pair{"MAIN", tree.nodes[0]}, {"[rounded away]", tree.rounded_away}}) {
    if (weight_of(node).count == 0) continue;
    const Profile::Id id = profile.add_child(Profile::root, add_label(profile, name));
    profile.nodes[id].self += weight_of(node);
  }
  if (options.steps != 0) profile.put_all_at_start();
  return is_alloc ? std::vector<std::string>() : std::vector{Measure::alloc().name};
}

void CostCentreSamples::fill(Profile& profile, const query::ProgramNames& names) const {
  profile.event = "ticks";
  profile.measure = tick_ns_ != 0 ? Measure::cpu(tick_ns_) : Measure::counted(profile.event);
  tally_.fill(profile, options_.steps != 0, profile.measure.period, [&](u32 stack) {
    const auto ids = query::unpacked_ids(stacks_[stack]);
    Profile::Id node = Profile::root;
    if (ids.empty()) return profile.add_child(node, add_label(profile, "MAIN"));
    const auto outermost = names.cost_centre(ids.back());
    if (outermost && is_runtime_centre(outermost->label, outermost->location) &&
        options_.with_gc != true)
      return node;
    for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
      const auto centre = names.cost_centre(*id);
      node = profile.add_child(
          node, centre ? add_entry(profile, *centre)
                       : add_label(profile, fmt::format("<cost centre {}>", *id), Code::nameless));
    }
    return node;
  });
}

void StackProfilerSamples::on(const RawEvent& raw, const UserBinaryMsg& e) {
  constexpr std::size_t old_location_size = 34;
  constexpr std::size_t largest_stack = 4 << 20;
  WireReader in(e.payload);
  const auto tag = in.get<u16>();
  if (tag == stack_profiler_version_tag && e.payload.size() == 3) {
    version_ = in.get<u8>();
    is_before_0_3_ = false;
  } else if (tag == stack_profiler_string_tag) {
    const auto id = in.get<u64>();
    in.get<u16>();
    if (in.ok()) strings_[id] = in.rest();
  } else if (tag == stack_profiler_location_tag) {
    const bool is_old = e.payload.size() == old_location_size;
    const auto id = in.get<u64>();
    Location location{in.get<u32>()};
    in.get<u32>();
    if (is_old) in.read(location.function);
    in.read(location.file);
    if (!in.ok()) return;
    locations_[id] = location;
    is_before_0_3_ = is_old;
  } else if (tag == last_chunk || tag == earlier_chunk) {
    const auto cap = in.get<u32>();
    // 0.5 has a wider thread id. Its version may come later in the file, in another capability's
    // block, but no thread has the id 0.
    u32 thread = in.get<u32>();
    if (thread == 0) thread = in.get<u32>();
    in.get<u16>();
    if (!in.ok()) return;
    std::string& stack = unfinished_[pack(cap, thread)];
    if (stack.size() < largest_stack) stack += in.rest();
    if (tag == earlier_chunk) return;
    tally_.add(stacks_.intern(stack), filter_.admit(raw.time_ns, thread));
    unfinished_.erase(pack(cap, thread));
  }
}

std::vector<StackProfilerSamples::Item> StackProfilerSamples::items(u32 stack) const {
  std::vector<Item> found;
  for (WireReader in(stacks_[stack]); !in.rest().empty();) {
    Item item{in.get<u8>(), in.get<u64>()};
    if (item.tag == 3) item.location = is_before_0_3_ == true ? item.id : in.get<u64>();
    if (!in.ok() || item.tag < 1 || item.tag > 3) break;
    found.push_back(item);
  }
  return found;
}

// 0.3 turned the order round. Failing other signs, the end that varies less is the outer one.
bool StackProfilerSamples::is_innermost_first() const {
  if (const auto known = options_.innermost_first ? options_.innermost_first : is_before_0_3_)
    return *known;
  std::set<Item> firsts;
  std::set<Item> lasts;
  for (u32 stack = 1; stack < stacks_.size(); ++stack) {
    const auto all = items(stack);
    if (all.empty()) continue;
    firsts.insert(all.front());
    lasts.insert(all.back());
  }
  return firsts.size() > lasts.size();
}

Profile::Id StackProfilerSamples::location_of(const Item& item, Profile& profile,
                                              const query::ProgramNames& names) const {
  const auto text = [&](u64 id) {
    return strings_.contains(id) ? strings_.at(id) : fmt::format("<string {}>", id);
  };
  if (item.tag == 1) {
    const auto entry = names.info_table(item.id);
    return entry ? add_entry(profile, *entry)
                 : add_label(profile, fmt::format("<info table {:#x}>", item.id), Code::addressed);
  }
  const auto location = locations_.find(item.location);
  if (item.tag == 2 || location == locations_.end()) return add_label(profile, text(item.id));
  const auto& [line, function, file] = location->second;
  return profile.add_location(
      {text(is_before_0_3_ == true ? function : item.id), "", text(file), line}, text(file), line);
}

void StackProfilerSamples::fill(Profile& profile, const query::ProgramNames& names) const {
  if (version_ > 0)
    throw Error(
        fmt::format("the samples are in version {} of ghc-stack-profiler's format, and evtool "
                    "reads only version 0, of ghc-stack-profiler 0.5",
                    version_));
  profile.event = "stacks";
  profile.measure = Measure::counted(profile.event);
  const bool reversed = is_innermost_first();
  tally_.fill(profile, options_.steps != 0, profile.measure.period, [&](u32 stack) {
    auto all = items(stack);
    if (reversed) std::ranges::reverse(all);
    Profile::Id node = Profile::root;
    for (const Item& item : all) node = profile.add_child(node, location_of(item, profile, names));
    return all.empty() ? profile.add_child(node, add_label(profile, "[empty stack]")) : node;
  });
}

void WortmannSamples::on(const RawEvent& /*raw*/, const DebugModule& e) {
  module_files_.emplace_back(e.file);
}

void WortmannSamples::on(const RawEvent& /*raw*/, const DebugProcedure& e) {
  const auto module = static_cast<u32>(module_files_.size() - 1);
  current_ = pack(module, e.procedure);
  procedures_[current_] = {pack(module, e.parent), std::string(e.label), "", module_files_.back()};
}

void WortmannSamples::on(const RawEvent& /*raw*/, const DebugSource& e) {
  Procedure& procedure = procedures_[current_];
  if (procedure.line == 0)
    procedure = {procedure.parent, procedure.label, std::string(e.name), std::string(e.file),
                 e.line};
}

void WortmannSamples::on(const RawEvent& /*raw*/, const DebugPtrRange& e) {
  ranges_[e.low] = {e.high, current_};
}

void WortmannSamples::on(const RawEvent& raw, const DebugSamples& e) {
  if (!is_first_kind(e.sample_kind)) return;
  for (std::size_t i = 0; i < e.addresses.size(); ++i)
    tally_.add(e.addresses[i], filter_.admit(raw.time_ns, 0), {e.weights[i], e.weights[i]});
}

void WortmannSamples::on(const RawEvent& raw, const InstrPtrSample& e) {
  if (!is_first_kind(e.sample_kind)) return;
  for (const u64 address : e.addresses) tally_.add(address, filter_.admit(raw.time_ns, 0));
}

void WortmannSamples::fill(Profile& profile, bool over_time) const {
  constexpr int deepest = 1000;
  profile.event = fmt::format("kind {}", kind_.value_or(0));
  profile.measure = Measure::counted(profile.event);
  tally_.fill(profile, over_time, profile.measure.period, [&](u64 address) {
    const auto after = ranges_.upper_bound(address);
    const bool covered = after != ranges_.begin() && address < std::prev(after)->second.first;
    auto at = covered ? procedures_.find(std::prev(after)->second.second) : procedures_.end();
    if (at == procedures_.end())
      return profile.add_child(Profile::root, add_label(profile, "<unknown>", Code::unknown));
    // A block without a source note belongs to its parent's.
    for (int i = 0; i < deepest && at->second.line == 0 && procedures_.contains(at->second.parent);
         ++i)
      at = procedures_.find(at->second.parent);
    const Procedure& found = at->second;
    const auto symbol = symbols::parse_haskell_symbol(found.label);
    const std::string name = !found.name.empty() ? found.name
                             : symbol            ? symbols::written_name(symbol->binder)
                                                 : "";
    const Profile::Function function{name.empty() ? found.label
                                     : symbol     ? symbol->module + "." + name
                                                  : name,
                                     symbol ? symbol->module : "", found.file, found.line,
                                     symbol && !name.empty() ? Code::haskell : Code::other};
    return profile.add_child(Profile::root, profile.add_location(function, found.file, found.line));
  });
}

}  // namespace evtool::analysis
