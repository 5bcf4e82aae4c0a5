// The samples of `evtool record`.
#pragma once

#include "analysis/profile/sample_filter.hpp"
#include "eventlog/frame_table.hpp"

namespace evtool {

struct StackQuality {
  u64 haskell = 0;  // Samples in Haskell code, or in C that it called.
  u64 complete = 0;
  u64 cut = 0;
  u64 gc = 0;
  bool has_stacks = false;
};

class RecordedSamples : public FrameTable {
 public:
  RecordedSamples(const SampleFilter& filter, const ProfileOptions& options)
      : filter_(filter), options_(options) {}

  using FrameTable::on;
  void on(const RawEvent& raw, const Sample& e);
  void on(const RawEvent& raw, const Sampling& e);

  [[nodiscard]] bool seen() const { return tally_.seen(); }
  void fill(Profile& profile);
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
  std::string event_;
  u64 period_ = 0;
};

}  // namespace evtool
