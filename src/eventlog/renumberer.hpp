// Lets several processes share one log: each gets its own capabilities, threads and capsets, and
// its times are moved onto the common clock. A number that is free is kept.
#pragma once

#include <array>
#include <string>

#include "base/interner.hpp"
#include "base/number_ranges.hpp"
#include "evtool/writer.hpp"

namespace evtool {

class Renumberer {
 public:
  // One input process.
  struct Origin {
    u32 process = 0;  // Its number in the output.
    std::int64_t shift_ns = 0;
    u32 table_base = 0;  // Added to the ids of frames, stacks, strings and binaries.
  };

  u16 cap(u32 process, u16 local) {
    return local == no_cap ? no_cap : static_cast<u16>(caps_.get(process, local));
  }
  u32 thread(u32 process, u32 local) {
    if (local == 0) return 0;
    return thread_groups_.get(process, local / thread_group) * thread_group + local % thread_group;
  }

  // Writes `event`, in the layout that the writer's header declares for its id. Returns false if
  // that cannot be done.
  bool write(const RawEvent& event, const Origin& origin, Writer& writer);

  // Lets later processes have the numbers of one that has ended.
  void release(u32 process);
  [[nodiscard]] bool is_short_of_numbers() const {
    return caps_.is_short() || thread_groups_.is_short();
  }

  // Maps one field. Public for the visitors over events.
  u64 map(Role role, u64 value, const Origin& origin);

 private:
  class Numbers {
   public:
    explicit Numbers(u32 limit) : limit_(limit) {}
    u32 get(u32 process, u32 local) {
      if (pack(process, local) != last_key_) {
        last_number_ = assign(process, local);
        last_key_ = pack(process, local);
      }
      return last_number_;
    }
    void release(u32 process);
    [[nodiscard]] bool is_short() const { return taken_count_ > limit_ / 4 * 3; }

   private:
    // Consecutive numbers of a process that became consecutive numbers of the log.
    struct Run {
      u32 first;
      u32 count;
    };
    u32 assign(u32 process, u32 local);

    u32 limit_;
    std::map<u64, Run> runs_;  // By the process and its own first number.
    NumberRanges taken_;
    u32 taken_count_ = 0;
    u64 last_key_ = ~u64{0};
    u32 last_number_ = 0;
  };

  // Threads are mapped in groups, so memory does not grow with each thread.
  static constexpr u32 thread_group = 1000;
  Numbers caps_{no_cap};
  Numbers capsets_{~u32{0}};
  Numbers thread_groups_{~u32{0} / thread_group + 1};
  std::string payload_;
};

}  // namespace evtool
