// A private folder in $TMPDIR, which is removed with all that it holds.
#pragma once

#include <cstdlib>
#include <filesystem>

#include "base/fd.hpp"

namespace evtool {

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "evtool-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw_errno("cannot make a temporary folder");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string file(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace evtool
