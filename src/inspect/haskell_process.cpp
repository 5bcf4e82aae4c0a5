#include "inspect/haskell_process.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "rts/config.hpp"
#include "rts/libraries.hpp"
#include "target/tracer.hpp"

namespace evtool::inspect {

std::string why_unknown_layout(const symbols::RuntimeInfo& runtime) {
  const rts::Version oldest = rts::all_layouts.front().oldest;
  const rts::Version newest = rts::all_layouts.back().newest;
  return fmt::format(
      "the layout of its records is known only for GHC {}.{} to {}.{}, and this is {}",
      oldest.major, oldest.minor, newest.major, newest.minor,
      runtime.version.empty() ? "an unknown version" : runtime.version);
}

HaskellProcess::HaskellProcess(const target::MemorySource& source) : memory(source) {
  const pid_t pid = source.live_pid();
  Word first_word = 0;
  if (pid != 0 &&
      (memory.regions().empty() || !memory.read(memory.regions().front().start, first_word)))
    throw Error(target::why_refused(pid));
  find_runtime(pid);
  runtime_ = info_.parsed();
  layout_ = runtime_.way ? rts::find_layout(runtime_) : nullptr;
}

void HaskellProcess::find_runtime(pid_t pid) {
  target::MappedFiles files;
  target::AddressSpace space(files, pid);
  for (const target::Region& region : memory.regions()) {
    const std::string_view name = base_name(region.path);
    if (!region.executable || region.inode == 0 ||
        (rts::is_haskell_library(name) && !name.starts_with(rts::marker::shared_library)))
      continue;
    space.add(region);
    const target::FileAddress last = space.locate(region.end - target::RemoteMemory::page_size);
    const auto& found = last.file->runtime(std::nullopt);
    if (!found) continue;
    if (!last.file->elf()->is_x86_64())
      throw Error("only x86-64 programs can be read from outside");
    info_ = *found;
    const Word bias = region.end - target::RemoteMemory::page_size - last.address;
    const symbols::ElfFile::Segment& data = last.file->elf()->segments().back();
    constexpr Word initialised_reach = 256 << 10;
    zeroed_from_ = bias + data.address + data.size;
    variables_.high = rts::untag(bias + data.address + data.memory_size);
    variables_.low =
        rts::untag(std::max(zeroed_from_ - std::min(data.size, initialised_reach),
                            variables_.high - std::min(variables_.high, rts::variables_reach)));
    zeroed_from_ = std::max(rts::untag(zeroed_from_), variables_.low);

    return;
  }
  throw Error("it has no GHC runtime");
}

const rts::RuntimeLayout& HaskellProcess::layout() const {
  if (layout_ == nullptr) throw Error(why_unknown_layout(info_));
  return *layout_;
}

const rts::Generations* HaskellProcess::generations() {
  if (generations_) return &*generations_;
  const auto try_heap = [&](Word start) {
    generations_ = rts::find_generations(memory, start, runtime_.is_threaded());
    return generations_.has_value();
  };
  if (try_heap(rts::usual_heap_start)) return &*generations_;
  if (rts::is_megablock(memory, rts::usual_heap_start)) return nullptr;
  // The runtime takes another address if that one is not free.
  memory.read_regions();
  for (const target::Region& region : memory.regions()) {
    if (region.writable && region.inode == 0 && try_heap(region.start)) return &*generations_;
  }
  return nullptr;
}

Word HaskellProcess::statistics() {
  if (statistics_ != 0 || searches_left_ == 0 || generations() == nullptr) return statistics_;
  const std::uint32_t counted = generations_->all_collections(memory);
  if (counted == 0) return 0;
  std::vector<Word> found;
  for (Word at = zeroed_from_; at < variables_.high; at += rts::word_size) {
    if (rts::looks_like_statistics(memory, at, *generations_, counted)) found.push_back(at);
  }
  if (found.size() == 1) statistics_ = found[0];
  // The first collection is counted a while before its statistics are written.
  if (counted > 1) --searches_left_;
  return statistics_;
}

bool HaskellProcess::is_collecting() {
  if (generations() == nullptr) return rts::is_megablock(memory, rts::usual_heap_start);
  return generations_->is_any_being_collected(memory);
}

void HaskellProcess::walk(const target::ThreadRegisters& registers,
                          rts::x86_64::OsThread& os_thread, rts::x86_64::Walk& out) {
  os_thread.self = registers.fs_base;
  // A thread's own data lies at the top of its stack, unless it is the first.
  const target::Region* stack = os_thread.is_main ? memory.region_at(registers.rsp) : nullptr;
  os_thread.stack_top = stack != nullptr ? stack->end : os_thread.is_main ? 0 : registers.fs_base;
  out.activity = rts::Activity::unknown;
  out.haskell_thread = 0;
  out.stack.state = rts::StackState::none;
  out.stack.depth = 0;
  rts::x86_64::StackWalker(memory, rts::candidate_layouts(runtime_), os_thread, out)
      .walk({registers.ip, registers.rsp, registers.rbp, registers.r13});
}

}  // namespace evtool::inspect
