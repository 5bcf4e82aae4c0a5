#include "agent/own_memory.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace evtool::agent {
namespace {

std::array<Segment, 4096> segments;
std::size_t segment_count = 0;
std::atomic<bool> has_unloaded{false};

int note_module(dl_phdr_info* module, std::size_t /*size*/, void* /*unused*/) {
  for (int i = 0; i < module->dlpi_phnum && segment_count < segments.size(); ++i) {
    const ElfW(Phdr)& header = module->dlpi_phdr[i];
    if (header.p_type != PT_LOAD || (header.p_flags & PF_R) == 0) continue;
    const uint64_t low = module->dlpi_addr + header.p_vaddr;
    segments[segment_count++] = {low,
                                 low + header.p_memsz,
                                 (header.p_flags & PF_X) != 0,
                                 (header.p_flags & PF_W) != 0,
                                 low + header.p_filesz,
                                 reinterpret_cast<uint64_t>(module->dlpi_phdr)};
  }
  return 0;
}

}  // namespace

void note_unloading() { has_unloaded = true; }
bool are_segments_mapped() { return !has_unloaded.load(std::memory_order_relaxed); }

void note_segments() {
  has_unloaded = false;
  segment_count = 0;
  dl_iterate_phdr(note_module, nullptr);
  std::sort(segments.data(), segments.data() + segment_count,
            [](const Segment& a, const Segment& b) { return a.low < b.low; });
}

const Segment* find_segment(uint64_t address) {
  const Segment* after =
      std::upper_bound(segments.data(), segments.data() + segment_count, address,
                       [](uint64_t wanted, const Segment& s) { return wanted < s.low; });
  return after != segments.data() && after[-1].holds(address) ? after - 1 : nullptr;
}

const Segment* data_segment_of(uint64_t address) {
  const Segment* code = find_segment(address);
  const Segment* last = nullptr;
  for (std::size_t i = 0; code != nullptr && i < segment_count; ++i) {
    if (segments[i].module == code->module && segments[i].writable) last = &segments[i];
  }
  return last;
}

// The kernel copies the new mask in before it checks the operation, so an invalid operation
// changes nothing and tells an unreadable page (EFAULT) from a readable one (EINVAL).
bool OwnMemory::probe(uint64_t address) {
  if (trusts_segments_ && is_code(address)) return true;
  const uint64_t page = address / page_size;
  constexpr int no_operation = -1;
  if (page == 0 ||
      syscall(SYS_rt_sigprocmask, no_operation, page * page_size, nullptr, sizeof(uint64_t)) == 0 ||
      errno != EINVAL) {
    return false;
  }
  pages_[page % pages_.size()] = page;
  return true;
}

}  // namespace evtool::agent
