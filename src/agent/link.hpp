// The agent's end of the connection to the recorder.
#pragma once

#include <ctime>

#include "agent/interpose.hpp"
#include "agent/protocol.hpp"

namespace evtool::agent {

// Null unless this process is being recorded.
Channel* channel();
std::size_t buffer_count();

// Remembers where the recorder is, as the program may change its environment.
bool find_recorder(const char* socket_name);
// Sends `request` and waits for the reply, mapping the shared memory if it comes along.
bool ask(Request& request, Reply& reply);
// In a forked child: stops sharing the parent's memory.
void leave_parents_channel();
// Returns false if the recorder is gone.
bool wake_recorder();

// Safe in a signal handler. Returns false if the ring is full.
bool push_record(RecordKind kind, const void* head, std::size_t head_size,
                 const uint64_t* tail = nullptr, std::size_t tail_words = 0);

inline uint64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(now.tv_nsec);
}

}  // namespace evtool::agent
