#include "base/clock.hpp"
#include "catch.hpp"
#include "record/process/sample_classifier.hpp"
#include "record/process/sample_writer.hpp"
#include "record/test_recording.hpp"

namespace evtool::record {
namespace {

using rts::Activity;
using Activities = std::vector<Activity>;

struct ActivityList : SampleSink {
  void add(const RawSample& sample, std::span<const u64> /*stack*/) override {
    seen.push_back(sample.activity);
  }
  Activities seen;
};

RawSample sample_at(u64 time_ns, Activity activity) {
  return {.time_ns = time_ns, .activity = activity};
}

}  // namespace

TEST_CASE("a sample in the runtime is GC only if a collection covers it") {
  ActivityList out;
  SampleClassifier classifier(out);
  for (const u64 time_ns : {5U, 15U, 25U})
    classifier.add(sample_at(time_ns, Activity::scheduler), {});
  CHECK(out.seen.empty());
  classifier.add_collection(10, 20);
  CHECK(out.seen == Activities{Activity::scheduler, Activity::gc});
  classifier.add(sample_at(30, Activity::haskell), {});
  CHECK(out.seen ==
        Activities{Activity::scheduler, Activity::gc, Activity::scheduler, Activity::haskell});
}

TEST_CASE("a sample that no collection explains is held for a limited time") {
  ActivityList out;
  SampleClassifier classifier(out);
  classifier.add(sample_at(second_ns, Activity::unknown), {});
  classifier.release_stale(second_ns + 1);
  CHECK(out.seen.empty());
  classifier.release_stale(3 * second_ns);
  CHECK(out.seen == Activities{Activity::unknown});
}

TEST_CASE("periods of a thread's CPU clock without a sample are the kernel's") {
  ActivityList out;
  SampleClassifier classifier(out);
  for (const u64 cpu_ns : {1000U, 2000U, 6000U}) {
    classifier.add_kernel_time(sample_at(cpu_ns, Activity::haskell), cpu_ns, 1000);
    classifier.add(sample_at(cpu_ns, Activity::haskell), {});
  }
  CHECK(std::count(out.seen.begin(), out.seen.end(), Activity::kernel) == 3);
}

TEST_CASE("a sample keeps its weight, and each file defines its stack anew") {
  TestRecording recording;
  const Identity identity{42, 1, "prog"};
  ProcessLog log(recording.log, identity);
  target::AddressSpace space(recording.context.files, 0);
  SampleWriter writer(log, space);
  const std::array<u64, 2> stack{0x2000, 0x3000};
  writer.add({.ip = 0x1000}, stack);
  writer.add({.ip = 0x1000}, stack);
  recording.log.close(false);
  recording.log.open_next(10);
  writer.add({.ip = 0x1000, .weight = SampleWeight{measure_code::alloc, 4096}}, stack);
  recording.log.close(true);

  CHECK(recording.count<Sample>("log.1") == 2);
  CHECK(recording.count<Sample>("log") == 0);
  for (const char* name : {"log.1", "log"}) {
    CHECK(recording.count<Process>(name) == 1);
    CHECK(recording.count<Frame>(name) == 3);
    CHECK(recording.count<Stack>(name) == 1);
  }
  u64 bytes = 0;
  recording.for_each<WeightedSample>("log", [&](const RawEvent&, const WeightedSample& e) {
    if (e.measure == measure_code::alloc) bytes += e.weight;
  });
  CHECK(bytes == 4096);
}

}  // namespace evtool::record
