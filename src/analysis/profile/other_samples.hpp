// Samples that other profilers put in an eventlog.
#pragma once

#include "analysis/profile/sample_filter.hpp"
#include "import/imported.hpp"
#include "query/per_cap.hpp"
#include "query/program_names.hpp"

namespace evtool::analysis {

// From a .prof file. Returns its other measures.
std::vector<std::string> fill_from_tree(model::Profile& profile, const import::CostCentreTree& tree,
                                        const ProfileOptions& options);

// From `+RTS -p -l`.
class CostCentreSamples {
 public:
  CostCentreSamples(const SampleFilter& filter, const ProfileOptions& options)
      : filter_(filter), options_(options) {}

  void on(const RawEvent& /*raw*/, const ProfBegin& e) { tick_ns_ = e.tick_ns; }
  void on(const RawEvent& raw, const ProfSampleCostCentre& e) {
    tally_.add(stacks_.intern(query::packed_ids(e.stack)), filter_.admit(raw.time_ns, 0));
  }

  [[nodiscard]] bool seen() const { return tally_.seen(); }
  void fill(model::Profile& profile, const query::ProgramNames& names) const;

 private:
  const SampleFilter& filter_;
  const ProfileOptions& options_;
  Tally<u32> tally_;
  Interner stacks_;
  u64 tick_ns_ = 0;
};

// From ghc-stack-profiler 0.1 to 0.5, in binary user messages.
class StackProfilerSamples {
 public:
  static constexpr u16 last_chunk = 0xffca, earlier_chunk = 0xffcb;

  StackProfilerSamples(const SampleFilter& filter, const ProfileOptions& options)
      : filter_(filter), options_(options) {}

  void on(const RawEvent& raw, const UserBinaryMsg& e);

  [[nodiscard]] bool seen() const { return tally_.seen() || version_ != 0; }
  void fill(model::Profile& profile, const query::ProgramNames& names) const;

 private:
  struct Location {
    u32 line = 0;
    u64 function = 0;
    u64 file = 0;
  };
  struct Item {
    u8 tag = 0;
    u64 id = 0;
    u64 location = 0;
    auto operator<=>(const Item&) const = default;
  };
  [[nodiscard]] std::vector<Item> items(u32 stack) const;
  [[nodiscard]] bool is_innermost_first() const;
  model::Profile::Id location_of(const Item& item, model::Profile& profile,
                                 const query::ProgramNames& names) const;

  const SampleFilter& filter_;
  const ProfileOptions& options_;
  Tally<u32> tally_;
  Interner stacks_;  // Of items not yet parsed, as their layout depends on the version.
  std::map<u64, std::string> unfinished_;
  std::map<u64, std::string> strings_;
  std::map<u64, Location> locations_;
  std::optional<bool> is_before_0_3_;
  unsigned version_ = 0;
};

// From Peter Wortmann's profiling branches: instruction pointers without stacks.
class WortmannSamples {
 public:
  explicit WortmannSamples(const SampleFilter& filter) : filter_(filter) {}

  void on(const RawEvent& raw, const DebugModule& e);
  void on(const RawEvent& raw, const DebugProcedure& e);
  void on(const RawEvent& raw, const DebugSource& e);
  void on(const RawEvent& raw, const DebugPtrRange& e);
  void on(const RawEvent& raw, const DebugSamples& e);
  void on(const RawEvent& raw, const InstrPtrSample& e);

  [[nodiscard]] bool seen() const { return tally_.seen(); }
  void fill(model::Profile& profile, bool over_time) const;

 private:
  struct Procedure {
    u64 parent = 0;
    std::string label;
    std::string name;
    std::string file;
    u32 line = 0;
  };
  // Kinds such as cycles and cache misses cannot be added up, so only the first is taken.
  bool is_first_kind(u16 kind) { return (kind_ ? *kind_ : kind_.emplace(kind)) == kind; }

  const SampleFilter& filter_;
  Tally<u64> tally_;
  std::optional<u16> kind_;
  std::vector<std::string> module_files_{""};
  std::map<u64, Procedure> procedures_;  // By module and id.
  u64 current_ = 0;
  std::map<u64, std::pair<u64, u64>> ranges_;  // From the start, to the end and the procedure.
};

}  // namespace evtool::analysis
