// The closure walker and the dominator tree, on a heap and info tables that the input makes up.
#include <cstdlib>

#include "inspect/heap/folded_heap.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace evtool;
  using rts::Word;
  constexpr Word code = 0x40'0000, statics = 0x80'0000,
                 objects = rts::usual_heap_start + rts::first_block * rts::block_size;
  constexpr Word types = 68, table_words = 8, words = 256;
  if (size < 1) return 0;
  auto image = std::make_unique<inspect::HeapImage>(
      rts::all_layouts.at(data[0] % rts::all_layouts.size()), data[0] >= 128, rts::usual_heap_start,
      8 * rts::block_size);
  const auto tables = std::make_shared<std::vector<Word>>(types * table_words);
  const auto static_data = std::make_shared<std::vector<Word>>(words);
  for (Word type = 0; type < types; ++type) {
    (*tables)[type * table_words + 5] = 2;
    (*tables)[type * table_words + 6] = type;
  }
  // Each four bytes say where to put a word, and which. Most words are ones that lead somewhere.
  for (++data, --size; size >= 4; data += 4, size -= 4) {
    const std::array<Word, 6> values{data[3],
                                     objects + data[3] * rts::word_size,
                                     statics + data[3] * rts::word_size,
                                     code + ((data[3] % types) * table_words + 7) * rts::word_size,
                                     Word{data[3]} << (data[2] % 64),
                                     Word{0} - data[3]};
    const Word value = values.at(data[2] % values.size());
    const std::array<void*, 4> places{
        image->heap_at(objects + data[1] * rts::word_size), &(*static_data)[data[1]],
        &(*tables)[(data[0] / 4 * Word{256} + data[1]) % tables->size()],
        image->heap_at(rts::descriptor_of(objects) + data[1] % 8 * rts::word_size)};
    std::memcpy(places.at(data[0] % places.size()), &value, sizeof value);
  }
  const auto bytes_of = [](const std::vector<Word>& all) {
    return std::string_view(reinterpret_cast<const char*>(all.data()), all.size() * rts::word_size);
  };
  image->add_static(code, bytes_of(*tables), true, tables);
  image->add_static(statics, bytes_of(*static_data), false, static_data);
  image->roots = {{objects}, {objects + 512, statics}, {{objects + 1024, objects + 1536}}};
  const inspect::FoldedHeap heap = inspect::fold_heap(std::move(image));
  u64 counted = 0;
  for (const inspect::HeapAmount& amount : heap.census) counted += amount.bytes;
  if (counted != heap.groups.at(0).retained.bytes) std::abort();
  return 0;
}
