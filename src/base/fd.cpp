#include "base/fd.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace evtool {

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

void throw_errno(const std::string& what) { throw Error(what + ": " + std::strerror(errno)); }

void write_all(int fd, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EPIPE) {
      throw ClosedPipe();
    } else if (errno != EINTR) {
      throw_errno("cannot write " + name);
    }
  }
}

std::size_t read_at(int fd, std::span<char> buffer, std::uint64_t offset, const std::string& name) {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t got =
        pread(fd, buffer.data() + done, buffer.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) break;
    if (got > 0) {
      done += static_cast<std::size_t>(got);
    } else if (errno != EINTR) {
      throw_errno("cannot read " + name);
    }
  }
  return done;
}

Fd temporary_file() {
  const char* set = std::getenv("TMPDIR");
  const std::string folder = set != nullptr && *set != '\0' ? set : "/tmp";
  std::string path = folder + "/evtool-XXXXXX";
  Fd file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw_errno("cannot make a working file in " + folder + " (set TMPDIR to move it)");
  unlink(path.c_str());
  return file;
}

void throw_too_large(const std::string& name, std::size_t limit) {
  throw Error(name + ": larger than the limit of " + std::to_string(limit) + " bytes");
}

std::string read_file(const std::string& path, std::size_t limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw_errno("cannot open " + path);
  std::string bytes;
  std::array<char, 65536> buffer;
  while (const ssize_t got = read(file.get(), buffer.data(), buffer.size())) {
    if (got < 0 && errno != EINTR) throw_errno("cannot read " + path);
    if (got > 0) bytes.append(buffer.data(), static_cast<std::size_t>(got));
    if (bytes.size() > limit) throw_too_large(path, limit);
  }
  return bytes;
}

bool same_file(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

}  // namespace evtool
