#include "symbols/elf/symbol_table.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace evtool::symbols {

namespace {

// Of several names for one address the best comes last: sized, global, then the least decorated.
bool comes_before(const ElfSymbol& a, const ElfSymbol& b) {
  if (a.address != b.address) return a.address < b.address;
  const auto rank = [](const ElfSymbol& s) {
    return std::tuple(s.size != 0, ~std::strspn(s.name, "_"), s.global, std::string_view(s.name));
  };
  return rank(a) < rank(b);
}

}  // namespace

SymbolTable::SymbolTable(const std::vector<ElfSymbol>& symbols) : symbols_(symbols.size()) {
  constexpr std::size_t symbols_in_bucket = 32;
  std::uint64_t highest = 0;
  for (const ElfSymbol& symbol : symbols) {
    lowest_ = std::min(lowest_, symbol.address);
    highest = std::max(highest, symbol.address);
  }
  is_sorted_.resize(symbols.size() / symbols_in_bucket + 2);
  while ((highest - lowest_) >> shift_ >= is_sorted_.size()) ++shift_;
  starts_.resize(is_sorted_.size() + 1);
  for (const ElfSymbol& symbol : symbols) ++starts_[bucket_of(symbol.address)];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const ElfSymbol& symbol : symbols) symbols_[--starts_[bucket_of(symbol.address)]] = symbol;
}

std::size_t SymbolTable::bucket_of(std::uint64_t address) const {
  return std::min<std::uint64_t>((address - std::min(address, lowest_)) >> shift_,
                                 is_sorted_.size() - 1);
}

void SymbolTable::sort_bucket(std::size_t bucket) const {
  if (is_sorted_[bucket]) return;
  is_sorted_[bucket] = true;
  std::sort(symbols_.data() + starts_[bucket], symbols_.data() + starts_[bucket + 1], comes_before);
}

// It does not move once it has been returned.
const ElfSymbol& SymbolTable::at(std::size_t index) const {
  sort_bucket(bucket_of(symbols_[index].address));
  return symbols_[index];
}

std::size_t SymbolTable::first_past(std::uint64_t address) const {
  const std::size_t bucket = bucket_of(address);
  sort_bucket(bucket);
  return static_cast<std::size_t>(
      std::partition_point(symbols_.data() + starts_[bucket], symbols_.data() + starts_[bucket + 1],
                           [&](const ElfSymbol& symbol) { return symbol.address <= address; }) -
      symbols_.data());
}

const ElfSymbol* SymbolTable::covering(std::uint64_t address) const {
  // Labels without a size can lie inside a function, so look past them.
  constexpr std::size_t most_labels = 64;
  const std::size_t end = first_past(address);
  for (std::size_t i = end; i > 0 && end - i < most_labels; --i) {
    const ElfSymbol& symbol = at(i - 1);
    if (symbol.size != 0) return address - symbol.address < symbol.size ? &symbol : nullptr;
  }
  return nullptr;
}

const ElfSymbol* SymbolTable::before(std::uint64_t address) const {
  const std::size_t end = first_past(address);
  return end == 0 ? nullptr : &at(end - 1);
}

std::span<const ElfSymbol> SymbolTable::after(std::uint64_t address, std::size_t count) const {
  const std::size_t first = first_past(address);
  count = std::min(count, symbols_.size() - first);
  for (std::size_t i = first; i < first + count; ++i) sort_bucket(bucket_of(symbols_[i].address));
  return std::span(symbols_).subspan(first, count);
}

}  // namespace evtool::symbols
