// What a tracer's thread hands to the recorder's main thread.
#pragma once

#include <variant>

#include "agent/protocol.hpp"
#include "base/mailbox.hpp"
#include "inspect/thread_dump.hpp"
#include "record/heap/snapshot.hpp"
#include "record/process/sample_sink.hpp"

namespace evtool::record {

namespace message {

struct Sample {
  RawSample raw;
  std::vector<u64> stack;
  agent::ThreadClock clock;
};
struct ThreadBegan {
  u32 thread;
};
struct ThreadEnded {
  u32 thread;
  u64 time_ns;
  agent::ThreadClock clock;
  agent::ThreadClock process_clock;
};
struct Collection {
  u32 number;  // The runtime's count, with this one.
  u64 end_ns;
  GcDetails details;
};
// This many collections came before the first that could be seen.
struct EarlierCollections {
  u32 count;
  bool is_from_start;
};
struct FinalAllocation {
  u64 bytes;
};
// The threads as SIGTERM arrived.
struct LastDump {
  inspect::Dump dump;
};
struct Throttles {
  u64 count;
};
// `what` is missing from the log.
struct Lack {
  std::string what;
  std::string why;
};

}  // namespace message

using TracerMessages =
    Mailbox<std::variant<message::Sample, message::ThreadBegan, message::ThreadEnded,
                         message::Collection, message::EarlierCollections, message::FinalAllocation,
                         message::LastDump, message::Throttles, message::Lack, Snapshot>>;

}  // namespace evtool::record
