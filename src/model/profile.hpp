// Samples as a tree of call stacks. Every kind of sample is read into this, and every view and
// export is made from it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/interner.hpp"
#include "model/interval.hpp"
#include "model/measure.hpp"

namespace evtool::model {

class Profile {
 public:
  using Id = std::uint32_t;
  static constexpr Id root = 0;

  enum class Code : std::uint8_t {
    other,      // C, the runtime, or a label such as [GC].
    haskell,    // A Haskell function that has a name.
    nameless,   // Labelled by what is known of it.
    addressed,  // Labelled by its address, which changes with every build.
    unknown,    // Nothing is known of it but perhaps its binary.
  };
  struct Function {
    [[nodiscard]] bool is_named() const { return code == Code::other || code == Code::haskell; }

    std::string name;
    std::string module;
    std::string file;
    std::uint32_t line = 0;  // Its first line that was sampled; 0 if unknown.
    Code code = Code::other;
    bool is_own = false;  // It is the user's, and not a library's.
  };
  struct Location {
    Id function = 0;
    Id file = 0;  // In `files`. Inlined code may come from another file than its function.
    std::uint32_t line = 0;
  };
  // A parent's id is lower than its children's.
  struct Node {
    Id parent = root;
    Id location = 0;
    Weight self;
  };
  struct TimedWeight {
    std::uint32_t step;
    Id node;
    Weight weight;
  };

  // Functions are told apart by name and module.
  Id add_location(const Function& function, std::string_view file, std::uint32_t line);
  Id add_child(Id parent, Id location);
  // Adds its samples by function. They lose their times.
  void add(const Profile& other);

  [[nodiscard]] Id function_of(Id node) const { return locations[nodes[node].location].function; }
  [[nodiscard]] Weight weight() const;
  // By node: its own samples and those of all below it.
  [[nodiscard]] std::vector<Weight> totals() const;
  // The nodes from `node` up to, but without, the root.
  [[nodiscard]] std::vector<Id> path_up(Id node) const;
  // An empty profile of the same kind of samples.
  [[nodiscard]] Profile without_samples() const;
  // Each stack from its innermost frame outwards.
  [[nodiscard]] Profile inverted() const;
  // The same profile without line numbers, so that each call path is one node.
  [[nodiscard]] Profile by_function() const;
  // Puts `over_time` in order of time, with one entry for each step and node.
  void sort_over_time();
  // Fills `over_time` for samples whose times are not known.
  void put_all_at_start();

  std::vector<Function> functions;
  std::vector<Location> locations;
  std::vector<Node> nodes{1};
  Interner files;

  std::string source;  // Which kind of samples these are.
  std::string event;   // What triggered them.
  Measure measure;
  std::vector<TimedWeight> over_time;  // Only if steps were asked for.

 private:
  std::map<std::pair<std::string, std::string>, Id> function_ids_;
  std::map<std::tuple<Id, Id, std::uint32_t>, Id> location_ids_;
  IntMap<Id> children_;
};

}  // namespace evtool::model
