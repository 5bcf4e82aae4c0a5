#include "symbols/elf/debug_files.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include "symbols/elf/debuginfod.hpp"

namespace evtool::symbols {
namespace {

namespace fs = std::filesystem;

constexpr auto system_debug_dir = "/usr/lib/debug";

std::unique_ptr<ElfFile> try_open(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return nullptr;
  try {
    return std::make_unique<ElfFile>(path);
  } catch (const Error&) {
    return nullptr;
  }
}

bool has_checksum(const ElfFile& file, std::string_view link) {
  std::uint32_t stated = 0;
  if (link.size() < sizeof stated) return false;
  std::memcpy(&stated, link.data() + link.size() - sizeof stated, sizeof stated);
  const std::string_view bytes = file.contents();
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) == stated;
}

bool is_build_id(const std::string& text) {
  return text.size() > 2 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::unique_ptr<ElfFile> fetch(const std::string& build_id) {
  auto file = is_build_id(build_id) ? try_open(fetch_debug_file(build_id)) : nullptr;
  return file && file->build_id() == build_id ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> search_by_build_id(const std::string& build_id,
                                            const std::string& binary_path,
                                            const std::vector<std::string>& debug_dirs) {
  if (!is_build_id(build_id)) return nullptr;
  const fs::path by_id =
      fs::path(".build-id") / build_id.substr(0, 2) / (build_id.substr(2) + ".debug");
  const std::string name = fs::path(binary_path).filename();
  std::vector<fs::path> candidates;
  for (const fs::path dir : debug_dirs) {
    candidates.insert(candidates.end(), {dir / by_id, dir / (name + ".debug"), dir / name});
    // A folder that the user named is worth searching whole.
    std::error_code ignored;
    std::vector<fs::path> others(fs::directory_iterator(dir, ignored), {});
    std::ranges::sort(others);
    candidates.insert(candidates.end(), others.begin(), others.end());
  }
  candidates.push_back(system_debug_dir / by_id);
  std::unique_ptr<ElfFile> without_dwarf;
  for (const fs::path& path : candidates) {
    auto file = try_open(path);
    if (!file || file->build_id() != build_id) continue;
    if (!file->debug_info().bytes.empty()) return file;
    if (!without_dwarf && !file->section(".symtab").bytes.empty()) without_dwarf = std::move(file);
  }
  return without_dwarf;
}

std::unique_ptr<ElfFile> search_by_link(const ElfFile& binary,
                                        const std::vector<std::string>& debug_dirs) {
  const std::string build_id = binary.build_id();
  const std::string_view link = binary.section(".gnu_debuglink").bytes;
  const fs::path name = link.substr(0, link.find('\0'));
  if (name.empty()) return nullptr;
  const fs::path beside = fs::absolute(binary.path()).parent_path();
  std::vector<fs::path> dirs(debug_dirs.begin(), debug_dirs.end());
  dirs.insert(dirs.end(), {beside, beside / ".debug", system_debug_dir / beside.relative_path()});
  for (const fs::path& dir : dirs) {
    auto file = try_open(dir / name);
    if (file && (build_id.empty() ? has_checksum(*file, link) : file->build_id() == build_id))
      return file;
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<ElfFile> find_by_build_id(const std::string& build_id,
                                          const std::string& binary_path,
                                          const std::vector<std::string>& debug_dirs) {
  auto file = search_by_build_id(build_id, binary_path, debug_dirs);
  return file ? std::move(file) : fetch(build_id);
}

std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary,
                                         const std::vector<std::string>& debug_dirs,
                                         bool may_fetch) {
  if (!binary.debug_info().bytes.empty()) return nullptr;
  auto file = search_by_build_id(binary.build_id(), binary.path(), debug_dirs);
  if (!file) file = search_by_link(binary, debug_dirs);
  return file || !may_fetch ? std::move(file) : fetch(binary.build_id());
}

}  // namespace evtool::symbols
