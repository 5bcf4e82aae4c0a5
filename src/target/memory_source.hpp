// Where another process's memory is read from: the process itself, or its core file.
#pragma once

#include <span>

#include "target/address_space.hpp"

namespace evtool::target {

class MemorySource {
 public:
  virtual ~MemorySource() = default;

  // Returns how many bytes could be read.
  [[nodiscard]] virtual std::size_t read(std::uint64_t address, std::span<char> bytes) const = 0;
  // In order of address.
  [[nodiscard]] virtual std::vector<Region> regions() const = 0;
  // 0 if there is no such process any more.
  [[nodiscard]] virtual pid_t live_pid() const = 0;
};

class LiveProcess final : public MemorySource {
 public:
  explicit LiveProcess(pid_t pid) : pid_(pid) {}

  [[nodiscard]] std::size_t read(std::uint64_t address, std::span<char> bytes) const override;
  [[nodiscard]] std::vector<Region> regions() const override { return regions_of(pid_); }
  [[nodiscard]] pid_t live_pid() const override { return pid_; }

 private:
  pid_t pid_;
};

// The registers that say where an x86-64 thread is.
struct ThreadRegisters {
  pid_t thread = 0;
  std::uint64_t ip = 0;
  std::uint64_t rsp = 0;
  std::uint64_t rbp = 0;
  std::uint64_t r13 = 0;
  std::uint64_t fs_base = 0;
};

// `saved` is a user_regs_struct, as ptrace and core files give it. On other processors, all are 0.
ThreadRegisters thread_registers(pid_t thread, const void* saved);

}  // namespace evtool::target
