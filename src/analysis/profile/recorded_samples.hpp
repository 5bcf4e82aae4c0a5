// The samples of `evtool record`.
#pragma once

#include "analysis/profile/read_profile.hpp"
#include "analysis/profile/sample_filter.hpp"
#include "eventlog/frame_table.hpp"

namespace evtool {

class RecordedSamples : public FrameTable {
 public:
  RecordedSamples(const SampleFilter& filter, const ProfileOptions& options)
      : filter_(filter), options_(options) {}

  using FrameTable::on;
  void on(const RawEvent& raw, const Sample& e);

  [[nodiscard]] bool seen() const { return tally_.seen(); }
  void fill(Profile& profile, const SamplingRate& rate);
  // Of the samples that are still in the profile that was filled.
  [[nodiscard]] StackQuality quality(const Profile& profile) const;

 private:
  struct Key {
    u8 activity;
    u8 stack_state;
    u32 stack;
    u32 frame;
    auto operator<=>(const Key&) const = default;
  };
  class Builder;

  const SampleFilter& filter_;
  const ProfileOptions& options_;
  Tally<Key> tally_;
  std::map<Key, Profile::Id> nodes_;
};

}  // namespace evtool
