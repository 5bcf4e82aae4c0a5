// Chooses events by type, capability, thread and text.
#pragma once

#include <bitset>

#include "base/pattern.hpp"
#include "eventlog/frame_table.hpp"
#include "query/per_cap.hpp"

namespace evtool {

// As the user typed them. An empty list allows all.
struct EventCriteria {
  std::vector<std::string> types;  // Names, which may hold `*`.
  std::vector<std::string> caps;   // Numbers, or `none`.
  std::vector<std::string> threads;
  std::optional<Pattern> text;
};

class EventFilter {
 public:
  // `frames` gives the text of samples. Throws UsageError for a criterion that can match nothing.
  EventFilter(const EventCriteria& criteria, const FrameTable* frames);

  [[nodiscard]] bool allows_all() const { return allows_all_; }
  // Must see every event, in order for each capability: a message belongs to the running thread.
  bool allows(const RawEvent& event) { return allows_all_ || test(event); }

 private:
  bool test(const RawEvent& event);

  std::bitset<event_infos.size()> kinds_;
  std::vector<u32> caps_;
  std::vector<u32> threads_;
  std::optional<Pattern> text_;
  const FrameTable* frames_;
  PerCap<u32> running_;
  bool allows_all_;
};

}  // namespace evtool
