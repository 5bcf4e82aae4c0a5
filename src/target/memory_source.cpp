#include "target/memory_source.hpp"

#include <sys/uio.h>
#include <sys/user.h>

#include <cstring>

namespace evtool::target {

std::size_t LiveProcess::read(std::uint64_t address, std::span<char> bytes) const {
  const iovec here{bytes.data(), bytes.size()};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const iovec there{reinterpret_cast<void*>(address), bytes.size()};
  return static_cast<std::size_t>(
      std::max<ssize_t>(process_vm_readv(pid_, &here, 1, &there, 1, 0), 0));
}

ThreadRegisters thread_registers(pid_t thread, [[maybe_unused]] const void* saved) {
#if defined(__x86_64__)
  user_regs_struct all{};
  std::memcpy(&all, saved, sizeof all);
  return {thread, all.rip, all.rsp, all.rbp, all.r13, all.fs_base};
#else
  return {thread};
#endif
}

}  // namespace evtool::target
