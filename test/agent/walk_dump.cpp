// Preloaded into a Haskell program, this prints for each sample the instruction pointer, the
// walker's first three frames and the words at Sp, so that a test can ask .debug_frame for the
// truth.

#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "agent/own_memory.hpp"
#include "rts/x86_64/stack_walker.hpp"

namespace {

using namespace evtool::rts;
using namespace evtool::rts::x86_64;
using namespace evtool::agent;

timer_t timer{};

// Counted from the end of a dump, so that one that has to wait is not taken again at once.
void arm() {
  const itimerspec soon{{}, {0, 211'000}};
  timer_settime(timer, 0, &soon, nullptr);
}

void dump([[maybe_unused]] int signal, [[maybe_unused]] siginfo_t* info,
          [[maybe_unused]] void* context) {
#if defined(__x86_64__)
  const auto value = [&](int name) {
    return static_cast<Word>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[name]);
  };
  OwnMemory memory;
  OsThread thread{.is_main = true};
  Walk walk;
  StackWalker(memory, all_layouts, thread, walk)
      .walk({value(REG_RIP), value(REG_RSP), value(REG_RBP), value(REG_R13)});
  if (walk.activity != Activity::haskell) return arm();
  constexpr Word words_below = 16;
  constexpr Word head = 4;
  std::array<Word, head + 128> record{value(REG_RIP)};
  std::copy_n(walk.stack.frames.begin(), std::min<std::size_t>(walk.stack.depth, head - 1),
              record.begin() + 1);
  for (Word i = head; i < record.size(); ++i)
    memory.read(value(REG_RBP) + (i - head - words_below) * word_size, record[i]);
  if (write(STDERR_FILENO, record.data(), sizeof record) < 0) _exit(1);
  arm();
#endif
}

__attribute__((constructor)) void start() {
  note_segments();
  struct sigaction action {};
  action.sa_sigaction = dump;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGPROF;
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) arm();
}

}  // namespace
