#include <fstream>

#include "catch.hpp"
#include "record/test_recording.hpp"

namespace evtool::record {

TEST_CASE("rotated files are numbered past those that exist, and only the newest are kept") {
  TestRecording recording;
  recording.options.keep_files = 3;
  std::ofstream(recording.path("log.2")) << "someone else's";
  for (u64 time_ns = 1; time_ns <= 4; ++time_ns) {
    recording.log.close(false);
    recording.log.open_next(time_ns);
  }
  recording.log.close(true);
  CHECK(recording.log.result.totals.files == 3);
  for (const char* kept : {"log.4", "log.5", "log"}) CHECK(recording.count<Recording>(kept) == 1);
  CHECK(read_file(recording.path("log.2"), 100) == "someone else's");
  CHECK_FALSE(std::filesystem::exists(recording.path("log.3")));
  CHECK(recording.count<Excerpt>("log") == 1);
}

TEST_CASE("a file that appears under the log's name meanwhile is not replaced") {
  TestRecording recording;
  std::ofstream(recording.path("log")) << "the program's";
  recording.log.close(true);
  CHECK(read_file(recording.path("log"), 100) == "the program's");
  CHECK(recording.count<Recording>("log.evtool") == 1);
  CHECK(recording.count<Excerpt>("log.evtool") == 0);
}

TEST_CASE("any number of processes can come and go, with or without rotation") {
  TestRecording recording;
  Renumberer& numbers = recording.log.numbers;
  REQUIRE(numbers.cap(1, 5) == 5);
  for (u32 process = 2; process < 2500; ++process) {
    std::set<u16> caps{numbers.cap(1, 5)};
    for (u16 cap = 0; cap < 32; ++cap) caps.insert(numbers.cap(process, cap));
    REQUIRE(caps.size() == 33);
    recording.log.release_numbers(process);
  }
  CHECK(numbers.cap(1, 5) == 5);
}

TEST_CASE("after a failure the unfinished file stays, and later events are dropped") {
  TestRecording recording;
  recording.log.abandon("the disk is full");
  recording.log.write(1, 0, Loss{});
  recording.log.close(true);
  CHECK(recording.log.result.last_file.empty());
  CHECK(recording.log.result.failure->starts_with("the disk is full"));
  CHECK(std::filesystem::exists(recording.path("log.partial")));
}

}  // namespace evtool::record
