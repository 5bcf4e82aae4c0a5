// The samples of `evtool record`.
#pragma once

#include "analysis/profile/collection_times.hpp"
#include "analysis/profile/read_profile.hpp"
#include "analysis/profile/sample_filter.hpp"
#include "eventlog/frame_table.hpp"

namespace evtool::analysis {

class RecordedSamples : public FrameTable {
 public:
  RecordedSamples(const SampleFilter& filter, const ProfileOptions& options,
                  CollectionTimes collections)
      : filter_(filter), options_(options), collections_(std::move(collections)) {}

  using FrameTable::on;
  void on(const RawEvent& raw, const Sample& e);

  void on(const RawEvent& raw, const WeightedSample& e);

  [[nodiscard]] bool seen() const { return plain_.seen() || !weighted_.empty(); }
  // A profile has one measure: that of the options, the plain samples, or the first weighted ones.
  // Returns the names of the measures that were left out.
  std::vector<std::string> fill(model::Profile& profile, const query::SamplingRate& rate);
  // Of the samples that are still in the profile that was filled.
  [[nodiscard]] StackQuality quality(const model::Profile& profile) const;
  [[nodiscard]] bool knows_own_code() const;
  [[nodiscard]] LineChecksums line_checksums() const;

 private:
  struct Key {
    u8 activity;
    u8 stack_state;
    u32 stack;
    u32 frame;
    auto operator<=>(const Key&) const = default;
  };
  class Builder;
  void add(Tally<Key>& tally, const RawEvent& raw, const Sample& e, u64 amount);

  const SampleFilter& filter_;
  const ProfileOptions& options_;
  CollectionTimes collections_;
  Tally<Key> plain_;
  std::map<u8, Tally<Key>> weighted_;                      // By measure code.
  std::vector<std::pair<const Tally<Key>*, u64>> filled_;  // Each with its scale.
  std::map<Key, model::Profile::Id> nodes_;
};

}  // namespace evtool::analysis
