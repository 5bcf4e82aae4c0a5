// Owned shared memory.
#pragma once

#include <sys/mman.h>

#include <memory>

#include "base/fd.hpp"

namespace evtool {

struct Unmap {
  void operator()(char* address) const { munmap(address, size); }
  std::size_t size = 0;
};
using SharedMemory = std::unique_ptr<char, Unmap>;

// Null on failure; errno says why.
inline SharedMemory map_shared(const Fd& fd, std::size_t size) {
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
  return {address == MAP_FAILED ? nullptr : static_cast<char*>(address), Unmap{size}};
}

}  // namespace evtool
