#include "symbols/haskell/references.hpp"

#include <algorithm>

#include "rts/x86_64/opcodes.hpp"

namespace evtool::symbols {

using std::uint64_t;

// By chance, the noise among a procedure's targets almost never gives the very start of another.
References find_references(const ElfFile& file, std::span<const CodeRange> procedures) {
  References references;
  if (!file.is_x86_64()) return references;
  for (const CodeRange& from : procedures) {
    const std::string_view code = file.bytes_at(from.low).substr(0, from.high - from.low);
    const auto consider = [&](uint64_t target, std::size_t at) {
      if (!file.is_code(target)) target = file.read<uint64_t>(rts::untag(target)).value_or(0);
      if (target != from.low && std::ranges::binary_search(procedures, target, {}, &CodeRange::low))
        references[target].push_back(from.low + at);
    };
    rts::x86_64::for_each_target(code, from.low, consider);
  }
  return references;
}

std::map<uint64_t, uint64_t> find_call_sites(const ElfFile& file, CodeRange procedure) {
  std::map<uint64_t, uint64_t> sites;
  if (!file.is_x86_64()) return sites;
  const std::string_view code =
      file.bytes_at(procedure.low).substr(0, procedure.high - procedure.low);
  rts::x86_64::for_each_target(code, procedure.low, [&](uint64_t target, std::size_t at) {
    if (target % rts::word_size == 0 && target > procedure.low && target < procedure.high &&
        rts::x86_64::may_push_label(code, at))
      sites.try_emplace(target, procedure.low + at);
  });
  return sites;
}

std::map<uint64_t, uint64_t> find_building_sites(const ElfFile& file, CodeRange range) {
  std::map<uint64_t, uint64_t> sites;
  if (!file.is_x86_64()) return sites;
  const std::string_view code = file.bytes_at(range.low).substr(0, range.high - range.low);
  rts::x86_64::for_each_target(code, range.low, [&](uint64_t target, std::size_t at) {
    if (target - range.low < at && target % rts::word_size == 0 &&
        rts::x86_64::may_build_closure(code, at))
      sites.try_emplace(target, range.low + at);
  });
  return sites;
}

}  // namespace evtool::symbols
