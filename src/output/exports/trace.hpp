// A timeline as the trace JSON of Chrome and Perfetto.
#pragma once

#include "base/pipeline.hpp"
#include "model/timeline.hpp"
#include "output/exports/slice_batch.hpp"
#include "output/render.hpp"

namespace evtool::output {

class TraceWriter final : public model::TimelineSink {
 public:
  explicit TraceWriter(OutputBuffer& out) : out_(out) {}

  void begin(model::Interval extent) override;
  void slice(const model::Track& track, const model::Slice& slice) override;
  void marker(std::uint32_t pid, std::uint64_t time_ns, std::string_view text) override;
  void counter(std::uint32_t pid, std::string_view name, std::uint64_t time_ns,
               std::uint64_t bytes) override;
  void name_track(const model::Track& track, std::string_view name) override;
  void name_process(std::uint32_t pid, std::string_view name) override;
  void finish();

 private:
  // Leaves the event's object open.
  void start_event(char phase, std::string_view category, std::string_view name, std::uint32_t pid,
                   std::uint32_t tid, std::uint64_t time_ns);
  void put_rare_slice(const model::Track& track, const model::Slice& slice);
  void submit_batch();
  void write_oldest_batch();
  void write_all_batches();
  void put_number(std::uint64_t number);
  void put_microseconds(std::uint64_t ns);
  void put_metadata(std::string_view name, std::uint32_t pid, std::uint32_t tid,
                    std::string_view key, const model::Cell& value);

  OutputBuffer& out_;
  std::deque<std::array<std::string, 2>> openings_;  // By track; the second is for GC.
  bool is_first_ = true;
  std::uint64_t spans_ = 0;
  std::uint64_t named_tracks_ = 0;
  std::unique_ptr<SliceBatch> batch_ = std::make_unique<SliceBatch>();
  std::unique_ptr<SliceBatch> spare_;
  Pipeline<SliceBatch> batches_;  // Last, so that its threads end first.
};

}  // namespace evtool::output
