#include "target/remote_memory.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace evtool::target {

using rts::Word;

const char* RemoteMemory::page_at(Word address) {
  const bool is_heap = rts::is_in_heap_range(address);
  const Region* region = is_heap ? nullptr : region_at(address);
  Cache& cache = region != nullptr && !region->writable ? constant_ : changing_;
  const Word size = is_heap ? heap_piece_ : page_size;
  const Word start = address & ~(size - 1);
  const auto [piece, is_new] = cache.pieces.try_emplace(start, nullptr);
  if (is_new) {
    if (cache.buffers_used == cache.buffers.size()) cache.buffers.emplace_back();
    std::vector<char>& buffer = cache.buffers[cache.buffers_used];
    buffer.resize(std::max(buffer.size(), size));
    if (source_.read(start, {buffer.data(), size}) != size) return nullptr;
    piece.value() = buffer.data();
    ++cache.buffers_used;
  }
  if (piece->second == nullptr) return nullptr;
  const Word page = address / page_size;
  return (recent_[page % recent_.size()] = {page, piece->second + (page * page_size - start)})
      .bytes;
}

bool RemoteMemory::read_slowly(Word address, Word& value) {
  const Word offset = address % page_size;
  const Word in_first = std::min<Word>(sizeof value, page_size - offset);
  const char* first = page_at(address);
  const char* second = in_first == sizeof value ? first : page_at(address + in_first);
  if (first == nullptr || second == nullptr) return false;
  std::memcpy(&value, first + offset, in_first);
  std::memcpy(reinterpret_cast<char*>(&value) + in_first, second, sizeof value - in_first);
  return true;
}

std::string RemoteMemory::read_text(Word address, std::size_t longest) {
  std::string text;
  for (; text.size() < longest; ++address) {
    const char* page = page_at(address);
    if (page == nullptr || page[address % page_size] == '\0') break;
    text += page[address % page_size];
  }
  return text;
}

void RemoteMemory::forget() {
  // Clearing takes as long as the table has ever been large.
  constexpr std::size_t small_table = 256;
  if (changing_.pieces.bucket_count() > small_table) changing_.pieces = {};
  changing_.pieces.clear();
  changing_.buffers_used = 0;
  recent_ = {};
}

void RemoteMemory::set_heap_piece(Word size) {
  heap_piece_ = size;
  forget();
  changing_.buffers.clear();
}

const Region* RemoteMemory::region_at(Word address) const {
  const auto found = std::ranges::upper_bound(regions_, address, {}, &Region::end);
  return found != regions_.end() && found->start <= address ? &*found : nullptr;
}

void RemoteMemory::read_regions() {
  const auto constant_ones = [&] {
    std::vector<std::array<Word, 3>> found;
    for (const Region& region : regions_) {
      if (region.executable) found.push_back({region.start, region.end, region.inode});
    }
    return found;
  };
  const auto before = constant_ones();
  regions_ = source_.regions();
  regions_read_ns_ = now_ns();
  // Reserved address space is of no interest, and may be put to use at any time.
  std::erase_if(regions_, [](const Region& region) {
    return !region.writable && !region.executable && region.inode == 0;
  });
  if (before == constant_ones()) return;
  code_size_ = 0;
  constant_ = {};
  recent_ = {};
}

bool RemoteMemory::find_code(Word address) {
  const Region* region = rts::is_in_heap_range(address) ? nullptr : region_at(address);
  if (region == nullptr || !region->executable) return false;
  code_start_ = region->start;
  code_size_ = region->end - region->start;
  return true;
}

// Most words that are tried are no addresses at all, so the map is read only now and then.
bool RemoteMemory::is_code_loaded_since(Word address) {
  if (rts::is_in_heap_range(address) || region_at(address) != nullptr ||
      now_ns() - regions_read_ns_ < second_ns / 4)
    return false;
  read_regions();
  return find_code(address);
}

}  // namespace evtool::target
