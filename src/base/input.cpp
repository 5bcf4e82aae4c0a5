#include "base/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <vector>

#include "base/compression.hpp"
#include "base/replay.hpp"
#include "base/socket.hpp"

namespace evtool {
namespace {

constexpr int follow_poll_ms = 20;

struct FdSource final : ByteSource {
  std::size_t read(std::span<char> buffer) override {
    for (;;) {
      if (idle && !size) await_data();
      const std::size_t got = read_some(buffer);
      position += got;
      if (progress) progress(position, size);
      if (got > 0 || !idle || !size || may_end) return got;
      idle();
      poll(nullptr, 0, follow_poll_ms);
    }
  }

  std::size_t read_some(std::span<char> buffer) {
    if (size) return read_at(fd->get(), buffer, position, label);
    for (;;) {
      const ssize_t got = ::read(fd->get(), buffer.data(), buffer.size());
      if (got >= 0) return static_cast<std::size_t>(got);
      if (errno == ECONNRESET) return 0;  // The program died; what came before it still counts.
      if (errno != EINTR) throw_errno("cannot read " + label);
    }
  }

  void await_data() const {
    pollfd wanted{fd->get(), POLLIN, 0};
    if (poll(&wanted, 1, follow_poll_ms) == 0) idle();
  }

  [[nodiscard]] std::string name() const override { return label; }
  [[nodiscard]] std::optional<std::string> fault() const override { return known_fault; }
  void allow_end(bool allowed) override { may_end = allowed; }

  std::shared_ptr<Fd> fd;
  std::string label;
  std::optional<std::uint64_t> size;
  std::optional<std::string> known_fault;
  Input::Progress progress;
  std::function<void()> idle;
  std::uint64_t position = 0;
  bool may_end = false;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : rest_(bytes) {}
  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = rest_.copy(buffer.data(), buffer.size());
    rest_.remove_prefix(count);
    return count;
  }
  [[nodiscard]] std::string name() const override { return "memory"; }

 private:
  std::string_view rest_;
};

Fd open_named(const std::string& name) {
  if (is_socket_address(name)) return connect_address(name);
  if (name == "-" && isatty(STDIN_FILENO) != 0) {
    throw Error("stdin is a terminal; pipe a log in, or name a file");
  }
  Fd fd(name == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                    : ::open(name.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) throw_errno("cannot open " + name);
  return fd;
}

}  // namespace

Input::Input(const std::string& name, Progress progress)
    : name_(name == "-" ? "stdin" : name),
      progress_(std::move(progress)),
      fd_(std::make_shared<Fd>(open_named(name))) {
  struct stat status {};
  if (fstat(fd_->get(), &status) == 0 && S_ISREG(status.st_mode) &&
      lseek(fd_->get(), 0, SEEK_CUR) == 0) {
    size_ = status.st_size;
    can_reopen_ = name != "-";
    std::array<char, compression_magic_size> magic{};
    seekable_ = evtool::read_at(fd_->get(), magic, 0, name_) == magic.size() &&
                !is_compressed({magic.data(), magic.size()});
  }
}

Input::Input(std::string name, Fd file, std::uint64_t size)
    : name_(std::move(name)),
      fd_(std::make_shared<Fd>(std::move(file))),
      size_(size),
      seekable_(true) {}

void Input::report_progress(std::uint64_t done) const {
  if (progress_) progress_(done, size_);
}

const std::string& Input::head() {
  if (!head_) {
    auto source = stream();
    head_ = read_up_to(*source, std::size_t{64} << 10);
    if (!size_) after_head_ = std::move(source);
  }
  return *head_;
}

std::unique_ptr<ByteSource> Input::stream() {
  return after_head_ ? std::make_unique<Replay>(std::move(after_head_), head()) : follow({});
}

std::unique_ptr<ByteSource> Input::follow(std::function<void()> idle) {
  return open(0, std::move(idle));
}
std::unique_ptr<ByteSource> Input::stream_from(std::uint64_t offset) { return open(offset, {}); }

std::unique_ptr<ByteSource> Input::open(std::uint64_t offset, std::function<void()> idle) {
  auto source = std::make_unique<FdSource>();
  source->position = offset;
  source->fd = fd_;
  source->label = name_;
  source->size = size_;
  source->known_fault = fault_;
  if (!idle) source->progress = progress_;
  source->idle = std::move(idle);
  if (seekable_) return source;
  return decompress(std::move(source));
}

void Input::make_seekable(std::uint64_t limit) {
  if (size_ > limit) throw_too_large(name_, limit);
  if (seekable_) return;
  std::vector<char> buffer(1 << 18);
  const auto source = stream();
  auto spool = std::make_shared<Fd>(temporary_file());
  std::uint64_t total = 0;
  while (const std::size_t got = source->read(buffer)) {
    write_all(spool->get(), {buffer.data(), got}, "a working copy of " + name_ + " in TMPDIR");
    total += got;
    if (total > limit) throw_too_large(name_, limit);
  }
  fault_ = source->fault();
  fd_ = std::move(spool);
  size_ = total;
  seekable_ = true;
}

void Input::read_at(std::span<char> buffer, std::uint64_t offset) const {
  if (evtool::read_at(fd_->get(), buffer, offset, name_) != buffer.size()) {
    throw Error(name_ + ": the file shrank while it was being read");
  }
}

std::unique_ptr<ByteSource> open_source(const std::string& name) { return Input(name).stream(); }

std::unique_ptr<ByteSource> memory_source(std::string_view bytes) {
  return std::make_unique<MemorySource>(bytes);
}

}  // namespace evtool
