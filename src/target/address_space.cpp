#include "target/address_space.hpp"

#include "base/text.hpp"
#include "target/proc.hpp"

namespace evtool::target {

// A new mapping replaces whatever it overlaps.
void AddressSpace::add(const Region& region) {
  std::string_view path = region.path;
  strip_suffix(path, " (deleted)");
  if (path.empty() || path == "//anon") path = "[anonymous]";
  auto& contents = (*files_)[{std::string(path), region.inode}];
  if (contents.empty() || contents.back().was_overwritten())
    contents.emplace_back(std::string(path), region.inode, pid_);
  MappedFile& file = contents.back();
  auto at = mappings_.lower_bound(region.start);
  if (at != mappings_.begin() && std::prev(at)->second.end > region.start) --at;
  while (at != mappings_.end() && at->first < region.end) {
    const auto [start, old] = *at;
    at = mappings_.erase(at);
    if (start < region.start) mappings_[start] = {region.start, old.offset, old.file};
    if (old.end > region.end)
      mappings_[region.end] = {old.end, old.offset + (region.end - start), old.file};
  }
  mappings_[region.start] = {region.end, path.starts_with('/') ? region.offset : 0, &file};
}

std::vector<Region> regions_of(pid_t pid) {
  std::vector<Region> regions;
  const std::string maps = read_proc(pid, "maps");
  for (const std::string_view line : split(maps, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() < 5) continue;
    const auto range = split(words[0], '-');
    const auto number = [](std::string_view text, int base) {
      return parse_integer<std::uint64_t>(text, base).value_or(0);
    };
    regions.push_back({number(range.front(), 16), number(range.back(), 16), number(words[2], 16),
                       number(words[4], 10), std::string(trim({words[4].end(), line.end()})),
                       contains(words[1], "x"), contains(words[1], "w")});
  }
  return regions;
}

void AddressSpace::read_from_proc() {
  for (const Region& region : regions_of(pid_)) {
    if (region.executable) add(region);
  }
}

std::set<MappedFile*> AddressSpace::files() const {
  std::set<MappedFile*> files;
  for (const auto& [start, mapping] : mappings_) files.insert(mapping.file);
  return files;
}

FileAddress AddressSpace::locate(std::uint64_t address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin() || address >= std::prev(after)->second.end)
    return {nullptr, address};
  const auto& [start, mapping] = *std::prev(after);
  const std::uint64_t offset = address - start + mapping.offset;
  const auto& elf = mapping.file->elf();
  return {mapping.file, elf ? elf->address_of_offset(offset).value_or(offset) : offset};
}

}  // namespace evtool::target
