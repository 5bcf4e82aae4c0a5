// Owned file descriptors and the system calls around them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/errors.hpp"

namespace evtool {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Throws "`what`: the text of errno".
[[noreturn]] void throw_errno(const std::string& what);

// `name` is for messages.
void write_all(int fd, std::string_view bytes, const std::string& name);
// Reads fewer bytes than asked only at the end of the file.
std::size_t read_at(int fd, std::span<char> buffer, std::uint64_t offset, const std::string& name);

// A private file in $TMPDIR that has no name, so nothing is ever left behind.
Fd temporary_file();

[[noreturn]] void throw_too_large(const std::string& name, std::size_t limit);
// Throws if the file is larger than `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit);

bool same_file(const std::string& a, const std::string& b);

}  // namespace evtool
