// A recording in a folder of its own, for tests that drive the recorder's parts by hand.
#pragma once

#include <cstdlib>
#include <filesystem>

#include "evtool/reader.hpp"
#include "record/context.hpp"

namespace evtool::record {

struct TemporaryFolder {
  TemporaryFolder() : path(std::filesystem::temp_directory_path() / "evtool-test-XXXXXX") {
    if (mkdtemp(path.data()) == nullptr) throw_errno("cannot make a folder");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  std::string path;
};

struct TestRecording {
  TestRecording() { log.start_once(0); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder.path + "/" + name; }

  // Calls `visit(raw, event)` for each event of this type in a finished file.
  template <class E>
  void for_each(const std::string& name, auto visit) const {
    Reader reader(open_source(path(name)));
    for (RawEvent raw; reader.next(raw);) {
      if (raw.kind == kind_of<E>) visit(raw, decode<E>(raw.payload).value());
    }
  }
  template <class E>
  [[nodiscard]] std::size_t count(const std::string& name) const {
    std::size_t found = 0;
    for_each<E>(name, [&](const RawEvent&, const E&) { ++found; });
    return found;
  }

  TemporaryFolder folder;
  RecordOptions options = [this] {
    RecordOptions chosen;
    chosen.command = {"prog"};
    chosen.output = path("log");
    return chosen;
  }();
  LogSeries log{options};
  Context context{options, log, {sampled_events().front(), false, true}};
};

}  // namespace evtool::record
