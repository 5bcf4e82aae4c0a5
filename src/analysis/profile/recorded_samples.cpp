#include "analysis/profile/recorded_samples.hpp"

#include <fmt/format.h>
#include "analysis/thread_states.hpp"
#include "rts/libraries.hpp"

namespace evtool::analysis {

using namespace model;

namespace {

// Nothing for a code that a later version added.
std::optional<Measure> measure_of(u8 code) {
  switch (code) {
    case measure_code::cpu:
      return Measure::cpu(0);
    case measure_code::alloc:
      return Measure::alloc();
    case measure_code::wall:
      return Measure::wall();
    default:
      return std::nullopt;
  }
}

Measure measure_of(const query::SamplingRate& rate) {
  if (rate.period == 0) return Measure::counted("samples");
  return rate.is_clock() ? Measure::cpu(rate.period) : Measure::counted(rate.event, rate.period);
}

bool has_trait(const FrameInfo& info, u8 trait) { return (info.traits.value_or(0) & trait) != 0; }

Profile::Code code_of(const FrameInfo& info, std::string_view binary) {
  using Code = Profile::Code;
  if (binary.starts_with('[')) return Code::other;
  if (info.function.empty()) return Code::unknown;
  if (info.naming != naming::function) return Code::addressed;
  return info.module.empty() ? Code::other : Code::haskell;
}

}  // namespace

class RecordedSamples::Builder {
 public:
  Builder(const RecordedSamples& samples, Profile& profile)
      : samples_(samples), options_(samples.options_), profile_(profile) {}

  Profile::Id node_of(const Key& key) {
    const bool is_allocation = profile_.measure.name == Measure::alloc().name;
    if (key.activity == activity::large_or_pinned)
      return push_label(Profile::root, "[large or pinned, caller unknown]");
    if (key.activity == activity::unsampled) return push_label(Profile::root, "[unsampled]");
    const bool is_wall = profile_.measure.name == Measure::wall().name;
    if (is_thread_state(key.activity) || (is_wall && key.activity == activity::gc))
      return node_of_state(key);
    if (is_allocation && key.stack != 0 && samples_.frame(key.frame).module.empty())
      return node_of_caller(key);
    const Profile::Id node = callers(push_label(Profile::root, root_name(key)), key.stack);
    if (key.frame == 0)
      return key.activity == activity::kernel ? node : push_label(node, "[kernel]");
    if (key.activity != activity::kernel) return push_frame(node, key.frame, true);
    return push_label(push_frame(node, key.frame, false), "[kernel]");
  }

 private:
  struct Locations {
    std::optional<Profile::Id> outer;  // The function that it was inlined into.
    Profile::Id own = 0;
    bool is_plumbing = false;
  };

  static const char* root_name(const Key& key) {
    switch (key.activity) {
      case activity::gc:
        return "[GC]";
      case activity::scheduler:
        return "[scheduler]";
      case activity::interpreter:
        return "[interpreter]";
      case activity::foreign:
        return "[foreign]";
      case activity::kernel:
        return key.stack == 0 ? "[kernel]" : stack_root(key);
      default:
        return stack_root(key);
    }
  }

  static const char* stack_root(const Key& key) {
    return key.stack_state == stack_state::cut          ? "[cut stack]"
           : key.stack_state == stack_state::incomplete ? "[incomplete stack]"
                                                        : nullptr;
  }

  Profile::Id push_label(Profile::Id node, const char* label) {
    return label != nullptr ? push(node, profile_.add_location({label, "", ""}, "", 0), false)
                            : node;
  }

  // A wait belongs to the function that asked for it, and not to the library's code for waiting.
  Profile::Id node_of_state(const Key& key) {
    const std::string state = fmt::format("[{}]", thread_state_name(key.activity).label);
    const Profile::Id root = push_label(push_label(Profile::root, state.c_str()), stack_root(key));
    if (key.frame != 0) return push_frame(callers(root, key.stack), key.frame, true);
    return innermost_shown(root, key, true);
  }

  // What the runtime allocates belongs to the function that called it.
  Profile::Id node_of_caller(const Key& key) {
    const Profile::Id root = push_label(Profile::root, stack_root(key));
    const bool is_runtimes =
        key.activity == activity::c_call || samples_.frame(key.frame).is_plumbing();
    const Profile::Id node =
        is_runtimes && !options_.all_frames ? innermost_shown(root, key, false) : root;
    return node != root ? node : push_frame(callers(root, key.stack), key.frame, true);
  }

  Profile::Id innermost_shown(Profile::Id root, const Key& key, bool skips_waiting) {
    u32 shown = options_.all_frames ? key.stack : 0;
    u32 innermost = 0;
    for (u32 stack = key.stack; stack != 0 && shown == 0; stack = samples_.node(stack).parent) {
      const FrameInfo info = samples_.frame(samples_.node(stack).frame);
      if (info.is_plumbing()) continue;
      if (innermost == 0) innermost = stack;
      if (!skips_waiting || !rts::implements_waiting(info.module)) shown = stack;
    }
    if (shown == 0) shown = innermost;
    if (shown == 0) return root;
    return push_frame(callers(root, samples_.node(shown).parent), samples_.node(shown).frame, true);
  }

  // Stacks share their outer parts, so each node is converted once for each root.
  Profile::Id callers(Profile::Id root, u32 stack) {
    std::vector<u32> path;
    Profile::Id node = root;
    for (; stack != 0; stack = samples_.node(stack).parent) {
      if (const auto known = converted_.find(pack(root, stack)); known != converted_.end()) {
        node = known->second;
        break;
      }
      path.push_back(stack);
    }
    for (auto at = path.rbegin(); at != path.rend(); ++at)
      node = converted_[pack(root, *at)] = push_frame(node, samples_.node(*at).frame, false);
    return node;
  }

  Profile::Id push_frame(Profile::Id node, u32 frame, bool is_leaf) {
    const Locations found = locations(frame);
    if (found.is_plumbing && !is_leaf && !options_.all_frames) return node;
    if (found.outer) node = push(node, *found.outer, false);
    return push(node, found.own, is_leaf);
  }

  // Direct recursion is one node. As a leaf it takes the line that was running.
  Profile::Id push(Profile::Id node, Profile::Id location, bool is_leaf) {
    const bool recurs = node != Profile::root && !options_.all_frames &&
                        profile_.function_of(node) == profile_.locations[location].function;
    if (recurs && !is_leaf) return node;
    return profile_.add_child(recurs ? profile_.nodes[node].parent : node, location);
  }

  Locations locations(u32 frame) {
    if (const auto known = locations_.find(frame); known != locations_.end()) return known->second;
    const FrameInfo info = samples_.frame(frame);
    const std::string binary(info.binary != nullptr ? base_name(info.binary->path) : "");
    const bool is_plumbing = info.is_plumbing();
    // In brackets, as a program is often named after a module.
    const std::string home = is_plumbing                          ? "[runtime]"
                             : binary.empty() || binary[0] == '[' ? binary
                                                                  : "[" + binary + "]";
    Profile::Function function{options_.raw_names && !info.raw_name.empty()
                                   ? std::string(info.raw_name)
                                   : info.shown_name(),
                               info.module.empty() ? home : std::string(info.module),
                               std::string(info.file),
                               info.line,
                               code_of(info, binary),
                               has_trait(info, symbol_trait::own)};
    Locations found{.outer = std::nullopt,
                    .own = profile_.add_location(function, info.file, info.line),
                    .is_plumbing = is_plumbing};
    if (!info.inlined_into.empty() && !options_.raw_names) {
      found.outer = profile_.add_location(
          {std::string(info.inlined_into), module_of(info.inlined_into), "", 0,
           info.module.empty() ? Profile::Code::other : Profile::Code::haskell,
           has_trait(info, symbol_trait::inlined_into_own)},
          "", 0);
    }
    return locations_[frame] = found;
  }

  static std::string module_of(std::string_view qualified) {
    std::size_t end = 0;
    for (std::size_t at = 0; at < qualified.size() && is_upper(qualified[at]) &&
                             qualified.find('.', at) < qualified.size() - 1;
         at = end + 1) {
      end = qualified.find('.', at);
    }
    return std::string(qualified.substr(0, end));
  }

  const RecordedSamples& samples_;
  const ProfileOptions& options_;
  Profile& profile_;
  IntMap<Locations> locations_;
  IntMap<Profile::Id> converted_;
};

void RecordedSamples::add(Tally<Key>& tally, const RawEvent& raw, const Sample& e, u64 amount) {
  const bool may_be_gc = &tally == &plain_ && e.stack == 0 &&
                         (e.activity == activity::unknown || e.activity == activity::scheduler ||
                          e.activity == activity::kernel);
  const u8 doing =
      may_be_gc && collections_.contains(raw.time_ns) ? activity::gc : e.activity.value;
  const bool unwanted = (doing == activity::gc && options_.with_gc == false) ||
                        (doing == activity::managing && !options_.all_threads);
  tally.add({doing, e.stack_state, e.stack, e.frame},
            unwanted ? std::nullopt : filter_.admit(raw.time_ns, e.thread), {1, amount});
}

void RecordedSamples::on(const RawEvent& raw, const Sample& e) { add(plain_, raw, e, 1); }

void RecordedSamples::on(const RawEvent& raw, const WeightedSample& e) {
  if (measure_of(e.measure)) add(weighted_[e.measure], raw, e.sample, e.weight);
}

std::vector<std::string> RecordedSamples::fill(Profile& profile, const query::SamplingRate& rate) {
  Builder builder(*this, profile);
  const auto take = [&](const Tally<Key>& tally, u64 scale) {
    filled_.emplace_back(&tally, scale);
    tally.fill(profile, options_.steps != 0, scale,
               [&](const Key& key) { return nodes_[key] = builder.node_of(key); });
  };
  const auto is_wanted = [&](const Measure& measure) {
    return options_.measure.empty() || options_.measure == measure.name;
  };
  std::vector<std::string> left_out;
  if (plain_.seen() && is_wanted(measure_of(rate))) {
    profile.event = rate.event;
    profile.measure = measure_of(rate);
    take(plain_, profile.measure.period);
  }
  for (const auto& [code, tally] : weighted_) {
    const Measure measure = measure_of(code).value_or(Measure{});
    if ((filled_.empty() && is_wanted(measure)) || measure.name == profile.measure.name) {
      profile.measure = measure;
      take(tally, 1);
    } else {
      left_out.push_back(measure.name);
    }
  }
  return left_out;
}

StackQuality RecordedSamples::quality(const Profile& profile) const {
  StackQuality quality;
  const auto count = [&](const Key& key, Weight weight) {
    if (profile.nodes[nodes_.at(key)].self.count == 0) weight = {};
    const bool in_haskell = key.activity == activity::haskell || key.activity == activity::c_call;
    const bool is_cut = key.stack_state == stack_state::cut;
    if (in_haskell) quality.haskell += weight.count;
    if (in_haskell && (is_cut || key.stack_state == stack_state::complete))
      quality.complete += weight.count;
    if (in_haskell && is_cut) quality.cut += weight.count;
    quality.has_states = quality.has_states || is_thread_state(key.activity);
    if (key.activity == activity::gc) quality.gc += weight;
    quality.has_stacks = quality.has_stacks || in_haskell || key.activity == activity::scheduler ||
                         key.activity == activity::foreign;
  };
  for (const auto& [tally, scale] : filled_) {
    tally->for_each([&, by = scale](const Key& key, const Weight& weight) {
      count(key, {weight.count, weight.amount * by});
    });
  }
  return quality;
}

bool RecordedSamples::knows_own_code() const {
  return std::any_of(frames().begin(), frames().end(), [&](const auto& entry) {
    return frame(entry.second.frame).traits.has_value();
  });
}

LineChecksums RecordedSamples::line_checksums() const {
  LineChecksums checksums;
  for (const auto& entry : frames()) {
    const FrameInfo info = frame(entry.second.frame);
    if (info.line_checksum != 0 || has_trait(info, symbol_trait::newer_source))
      checksums[{std::string(info.file), info.line}] =
          info.line_checksum != 0 ? std::optional(info.line_checksum) : std::nullopt;
  }
  return checksums;
}

}  // namespace evtool::analysis
