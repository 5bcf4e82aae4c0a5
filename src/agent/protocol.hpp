// What the agent and the recorder exchange: two requests over a socket at start-up, and after
// that shared memory only. The program thus holds no descriptor of ours, and outlives us unharmed.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>

#include "rts/config.hpp"
#include "rts/gc_details.hpp"
#include "rts/threads.hpp"

namespace evtool::agent {

using std::uint32_t;
using std::uint64_t;

// Holds the name of the recorder's abstract socket.
inline constexpr const char* socket_variable = "EVTOOL_RECORDER";
// Set where perf_event is refused: every process then attaches, Haskell or not.
inline constexpr const char* timers_variable = "EVTOOL_TIMERS";
// Holds the flags that were put in GHCRTS for a static program, which its children must not obey.
inline constexpr const char* static_flags_variable = "EVTOOL_STATIC_RTS";

// Ignored by default, so one that is pending across an exec, or outlasts our handler, is harmless.
inline constexpr int sample_signal = SIGURG;

inline constexpr uint32_t protocol_version = 2;
inline constexpr std::size_t longest_flags = 4096;
using Flags = std::array<char, longest_flags>;

// NOLINTBEGIN(performance-enum-size): the structs that hold these are laid out in words.
enum class RequestKind : uint32_t { attach, attach_after_fork, describe_runtime };

struct Request {
  uint32_t version = protocol_version;
  RequestKind kind = RequestKind::attach;
  int pid = 0;
  int parent = 0;
  uint64_t runtime_address = 0;  // Somewhere in the RTS's code; 0 if there is none yet.
  uint64_t origin_ns = 0;        // Its eventlog's time 0.
  rts::OptionsLevel level = rts::OptionsLevel::unknown;
  Flags linked_flags{};       // From -with-rtsopts.
  Flags environment_flags{};  // From GHCRTS.
};

// The reply to an attach comes with the descriptor of the shared memory.
struct Reply {
  uint64_t shared_size = 0;      // 0 to leave the process alone.
  uint64_t timer_period_ns = 0;  // 0 unless the agent must keep its own timers.
  rts::Runtime runtime;
  bool sample = false;
  bool walk_stacks = false;
  bool capture_log = false;
  bool keep_own_log = false;  // The program was told to write a log itself.
  bool allow_all_flags = false;
  Flags added_flags{};
};

enum class RecordKind : uint32_t { sample = 1, collection, thread_started, thread_ended };
// NOLINTEND(performance-enum-size)

// Followed by the stack's return addresses, innermost first.
struct SampleRecord {
  uint64_t time_ns;  // CLOCK_MONOTONIC, as are all times here.
  uint64_t thread_cpu_ns;
  uint64_t ip;
  uint32_t os_thread;
  uint32_t haskell_thread;
  std::uint16_t capability;
  rts::Activity activity;
  rts::StackState stack_state;
};

struct CollectionRecord {
  uint64_t time_ns;
  rts::RawGcDetails details;
};

// Precedes each flushed block in the event ring.
struct BlockRecord {
  uint32_t size;
  uint32_t buffer;  // Which of the shared buffers it came from, or `private_buffer`.
  uint32_t generation;
};
inline constexpr uint32_t private_buffer = ~uint32_t{0};

inline constexpr std::size_t most_buffers = 512;
inline constexpr std::size_t record_ring_words = std::size_t{1} << 18;
inline constexpr std::size_t event_ring_size = std::size_t{8} << 20;

// The RTS's event buffers follow this, so what they hold survives the program's death.
struct alignas(4096) Channel {
  std::atomic<bool> closed;  // By the recorder: nothing more is wanted.
  std::atomic<bool> sampling;
  std::atomic<bool> logging;           // The RTS is writing through the agent.
  std::atomic<uint64_t> origin_ns;     // The eventlog's time 0.
  std::atomic<uint64_t> log_ended_ns;  // 0 until the RTS has ended its log.
  std::atomic<uint64_t> lost_samples;
  std::atomic<uint64_t> lost_collections;
  std::atomic<uint64_t> lost_event_bytes;

  // Odd while a flushed buffer is being zeroed. Zeros mark where its events end.
  std::array<std::atomic<uint32_t>, most_buffers> generations;
  std::atomic<uint32_t> buffers_used;

  // Many writers. A record's first word, kind << 32 | words, is stored last and cleared by the
  // reader.
  std::atomic<uint64_t> records_reserved;
  std::atomic<uint64_t> records_read;
  // One writer at a time.
  std::atomic<uint64_t> events_written;
  std::atomic<uint64_t> events_read;

  std::array<std::atomic<uint64_t>, record_ring_words> records;
  std::array<char, event_ring_size> events;

  char* buffer(std::size_t index) {
    return reinterpret_cast<char*>(this + 1) + index * rts::event_buffer_size;
  }
};

}  // namespace evtool::agent
