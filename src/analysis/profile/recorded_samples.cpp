#include "analysis/profile/recorded_samples.hpp"

#include <fmt/format.h>

namespace evtool {

class RecordedSamples::Builder {
 public:
  Builder(const RecordedSamples& samples, Profile& profile)
      : samples_(samples), options_(samples.options_), profile_(profile) {}

  Profile::Id node_of(const Key& key) {
    const char* root = root_name(key);
    Profile::Id node =
        root != nullptr ? push(Profile::root, profile_.add_location({root, "", ""}, "", 0), false)
                        : Profile::root;
    node = callers(node, key.stack);
    if (key.frame != 0) return push_frame(node, key.frame, true);
    if (key.activity == activity::kernel) return node;
    return push(node, profile_.add_location({"[kernel]", "", ""}, "", 0), true);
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
      case activity::foreign:
        return "[foreign]";
      case activity::kernel:
        return "[kernel]";
      default:
        return key.stack_state == stack_state::cut          ? "[cut stack]"
               : key.stack_state == stack_state::incomplete ? "[incomplete stack]"
                                                            : nullptr;
    }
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
    const bool is_plumbing = info.function.starts_with("stg_");
    // In brackets, as a program is often named after a module.
    const std::string home = is_plumbing                          ? "[runtime]"
                             : binary.empty() || binary[0] == '[' ? binary
                                                                  : "[" + binary + "]";
    Profile::Function function{
        std::string(options_.raw_names && !info.raw_name.empty() ? info.raw_name : info.function),
        info.module.empty() ? home : std::string(info.module), std::string(info.file), info.line,
        info.naming == naming::function};
    if (function.name.empty())
      function.name = binary.empty()     ? "<unknown>"
                      : binary[0] == '[' ? binary
                                         : fmt::format("<unknown in {}>", binary);
    if (binary.starts_with('[')) function.named = true;
    Locations found{.outer = std::nullopt,
                    .own = profile_.add_location(function, info.file, info.line),
                    .is_plumbing = is_plumbing};
    if (!info.inlined_into.empty() && !options_.raw_names) {
      found.outer = profile_.add_location(
          {std::string(info.inlined_into), module_of(info.inlined_into), ""}, "", 0);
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

void RecordedSamples::on(const RawEvent& raw, const Sample& e) {
  const bool unwanted = e.activity == activity::gc && options_.with_gc == false;
  tally_.add({e.activity, e.stack_state, e.stack, e.frame},
             unwanted ? std::nullopt : filter_.admit(raw.time_ns, e.thread));
}

void RecordedSamples::fill(Profile& profile, const SamplingRate& rate) {
  profile.event = rate.event;
  profile.period_ns = rate.is_clock() ? rate.period : 0;
  Builder builder(*this, profile);
  tally_.fill(profile, options_.steps != 0,
              [&](const Key& key) { return nodes_[key] = builder.node_of(key); });
}

StackQuality RecordedSamples::quality(const Profile& profile) const {
  StackQuality quality;
  tally_.for_each([&](const Key& key, u64 weight) {
    if (profile.nodes[nodes_.at(key)].self == 0) weight = 0;
    const bool in_haskell = key.activity == activity::haskell || key.activity == activity::c_call;
    quality.haskell += in_haskell ? weight : 0;
    quality.complete +=
        key.stack_state == stack_state::complete || key.stack_state == stack_state::cut ? weight
                                                                                        : 0;
    quality.cut += key.stack_state == stack_state::cut ? weight : 0;
    quality.gc += key.activity == activity::gc ? weight : 0;
    quality.has_stacks = quality.has_stacks || in_haskell || key.activity == activity::scheduler ||
                         key.activity == activity::foreign;
  });
  return quality;
}

}  // namespace evtool
