// From a process's run-time addresses to files and their link-time addresses.
#pragma once

#include <sys/types.h>

#include <list>
#include <map>
#include <memory>

#include "base/spool.hpp"
#include "symbols/runtime_probe.hpp"
#include "target/file_stamp.hpp"

namespace evtool {

struct Region {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  std::string path;
};

// Once opened it stays open, so it can be symbolized even if the build deletes it.
class MappedFile {
 public:
  MappedFile(std::string path, std::uint64_t inode, pid_t user)
      : path_(std::move(path)), inode_(inode), user_(user) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  // Null if it is no file, cannot be read, or has been replaced.
  const std::shared_ptr<const ElfFile>& elf();
  const std::optional<RuntimeInfo>& runtime(std::uint64_t near);
  // In place, as cp does. Reading what was mapped could then fault.
  [[nodiscard]] bool was_overwritten() const;

  Spool provenance;  // Encoded IPE events, keyed by the link-time address of the code.
  std::uint32_t provenance_from = 0;  // The process that supplies them.

 private:
  std::string path_;
  std::uint64_t inode_;
  pid_t user_;
  bool opened_ = false;
  bool probed_ = false;
  FileStamp opened_as_;
  std::shared_ptr<const ElfFile> elf_;
  std::optional<RuntimeInfo> runtime_;
};

// By path and inode. The last of a list is the present content.
using MappedFiles = std::map<std::pair<std::string, std::uint64_t>, std::list<MappedFile>>;

struct FileAddress {
  MappedFile* file = nullptr;  // Null outside every mapping.
  std::uint64_t address = 0;
};

class AddressSpace {
 public:
  // `files` is shared by all processes and must outlive them.
  AddressSpace(MappedFiles& files, pid_t pid) : files_(&files), pid_(pid) {}
  AddressSpace(const AddressSpace& parent, pid_t pid)
      : files_(parent.files_), pid_(pid), mappings_(parent.mappings_) {}

  void add(const Region& region);
  void read_from_proc();
  [[nodiscard]] FileAddress locate(std::uint64_t address) const;

 private:
  struct Mapping {
    std::uint64_t end;
    std::uint64_t offset;
    MappedFile* file;
  };
  MappedFiles* files_;
  pid_t pid_;
  std::map<std::uint64_t, Mapping> mappings_;
};

// A file of /proc/PID, or empty if the process has gone.
std::string read_proc(pid_t pid, std::string_view name);

}  // namespace evtool
