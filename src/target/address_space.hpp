// From a process's run-time addresses to files and their link-time addresses.
#pragma once

#include <set>

#include "target/mapped_file.hpp"

namespace evtool::target {

struct Region {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  std::string path;
  bool executable = true;
  bool writable = false;
};

// All that a live process has mapped, in order of address.
std::vector<Region> regions_of(pid_t pid);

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
  [[nodiscard]] std::set<MappedFile*> files() const;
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

}  // namespace evtool::target
