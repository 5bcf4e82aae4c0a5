#include "target/mapped_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

namespace evtool::target {

bool MappedFile::was_overwritten() const {
  return elf_ && stamp_of(elf_->descriptor()) != opened_as_;
}

const std::shared_ptr<const symbols::ElfFile>& MappedFile::elf() {
  if (opened_ || !path_.starts_with('/')) return elf_;
  opened_ = true;
  // Another mount namespace, or a deleted executable, is reached through /proc.
  for (const std::string& place :
       {path_, fmt::format("/proc/{}/root{}", user_, path_), fmt::format("/proc/{}/exe", user_)}) {
    struct stat status {};
    if (stat(place.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_ino != inode_)
      continue;
    try {
      elf_ = std::make_shared<const symbols::ElfFile>(place);
      opened_as_ = stamp_of(elf_->descriptor());
      break;
    } catch (const Error&) {
      continue;
    }
  }
  return elf_;
}

const std::optional<symbols::RuntimeInfo>& MappedFile::runtime(std::uint64_t near) {
  if (!probed_ && elf() && !was_overwritten()) runtime_ = symbols::probe_runtime(*elf_, near);
  probed_ = true;
  return runtime_;
}

}  // namespace evtool::target
