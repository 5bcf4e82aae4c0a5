// Counts a log's collections, and writes a new log of its user messages alone.
//   c++ -std=c++20 keep_messages.cpp $(pkg-config --cflags --libs evtool) -o keep_messages
//   ./keep_messages prog.eventlog messages.eventlog
#include <evtool/error.hpp>
#include <evtool/reader.hpp>
#include <evtool/writer.hpp>
#include <fstream>
#include <iostream>

namespace {

// Only the events that have an overload are decoded.
struct Handler {
  void on(const evtool::RawEvent& /*raw*/, const evtool::GcStatsGhc& gc) {
    ++collections;
    copied_bytes += gc.copied_bytes;
  }
  void on(const evtool::RawEvent& raw, const evtool::UserMsg& message) {
    writer.write(raw.time_ns, {raw.cap}, message);
  }

  evtool::Writer& writer;
  evtool::u64 collections = 0;
  evtool::u64 copied_bytes = 0;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: keep_messages LOG OUT\n";
    return 2;
  }
  try {
    evtool::Reader reader(evtool::open_source(argv[1]));
    evtool::StringSink sink;
    evtool::Writer writer(sink, evtool::standard_header());
    Handler handler{writer};
    for (evtool::RawEvent event; reader.next(event);) evtool::dispatch(event, handler);
    writer.finish();
    if (!(std::ofstream(argv[2], std::ios::binary) << sink.bytes << std::flush)) {
      throw evtool::Error(std::string("cannot write ") + argv[2]);
    }
    std::cout << handler.collections << " collections copied " << handler.copied_bytes
              << " bytes\n";
    for (const evtool::Problem& problem : reader.diagnostics().problems) {
      std::cerr << "offset " << problem.offset << ": " << problem.message << '\n';
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 3;
  }
}
