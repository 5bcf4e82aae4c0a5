#include "agent/link.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace evtool::agent {
namespace {

Channel* shared = nullptr;
std::size_t shared_size = 0;
sockaddr_un recorder{};
socklen_t recorder_size = 0;

// The descriptor lives only as long as one exchange.
class Connection {
 public:
  explicit Connection(int flags) : fd_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0)) {
    const timeval patience{20, 0};
    setsockopt(fd_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    error_ = connect(fd_, reinterpret_cast<sockaddr*>(&recorder), recorder_size) == 0 ? 0 : errno;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    if (fd_ >= 0) close(fd_);
  }

  [[nodiscard]] int fd() const { return fd_; }
  [[nodiscard]] int error() const { return error_; }
  // Anyone may take an abstract name once the recorder has gone.
  [[nodiscard]] bool is_own_user() const {
    ucred peer{};
    socklen_t size = sizeof peer;
    return error_ == 0 && getsockopt(fd_, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
  }

 private:
  int fd_;
  int error_;
};

bool receive(int fd, Reply& reply, int& passed_fd) {
  iovec data{&reply, sizeof reply};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  const ssize_t got = TEMP_FAILURE_RETRY(recvmsg(fd, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC));
  const cmsghdr* passed = got > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (passed != nullptr && passed->cmsg_type == SCM_RIGHTS)
    std::memcpy(&passed_fd, CMSG_DATA(passed), sizeof passed_fd);
  return got == sizeof reply;
}

}  // namespace

Channel* channel() { return shared; }
std::size_t buffer_count() { return (shared_size - sizeof(Channel)) / rts::event_buffer_size; }

bool find_recorder(const char* socket_name) {
  const std::size_t size = socket_name != nullptr ? std::strlen(socket_name) : 0;
  if (size != 0 && size < sizeof recorder.sun_path) {
    recorder.sun_family = AF_UNIX;
    std::memcpy(recorder.sun_path + 1, socket_name, size);
    recorder_size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + size);
  }
  return recorder_size != 0;
}

bool ask(Request& request, Reply& reply) {
  request.pid = getpid();
  request.parent = getppid();
  const Connection connection(0);
  int memory = -1;
  bool answered = connection.is_own_user() &&
                  TEMP_FAILURE_RETRY(send(connection.fd(), &request, sizeof request,
                                          MSG_NOSIGNAL)) == sizeof request &&
                  receive(connection.fd(), reply, memory) && reply.shared_size >= sizeof(Channel);
  if (memory < 0) return answered && shared != nullptr;
  void* mapped =
      answered ? mmap(nullptr, reply.shared_size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0)
               : MAP_FAILED;
  close(memory);
  if (mapped == MAP_FAILED) return false;
  madvise(mapped, reply.shared_size, MADV_DONTDUMP);
  shared_size = reply.shared_size;
  shared = static_cast<Channel*>(mapped);
  return true;
}

// The RTS still points into the buffers, so the addresses stay valid, as private memory.
void leave_parents_channel() {
  if (shared == nullptr) return;
  // NOLINTNEXTLINE(bugprone-unused-return-value): if it fails, the old mapping stays.
  (void)mmap(shared, shared_size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
  shared = nullptr;
}

bool wake_recorder() { return Connection(SOCK_NONBLOCK).error() != ECONNREFUSED; }

bool push_record(RecordKind kind, const void* head, std::size_t head_size, const uint64_t* tail,
                 std::size_t tail_words) {
  const std::size_t head_words = head_size / sizeof(uint64_t);
  const uint64_t words = 1 + head_words + tail_words;
  uint64_t start = shared->records_reserved.load(std::memory_order_relaxed);
  do {
    if (start + words > shared->records_read.load(std::memory_order_acquire) + record_ring_words)
      return false;
  } while (!shared->records_reserved.compare_exchange_weak(start, start + words,
                                                           std::memory_order_relaxed));
  const auto slot = [&](uint64_t index) -> auto& {
    return shared->records[(start + index) % record_ring_words];
  };
  for (std::size_t i = 0; i < head_words; ++i) {
    uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(head) + i * sizeof word, sizeof word);
    slot(1 + i).store(word, std::memory_order_relaxed);
  }
  for (std::size_t i = 0; i < tail_words; ++i)
    slot(1 + head_words + i).store(tail[i], std::memory_order_relaxed);
  slot(0).store(uint64_t{static_cast<uint32_t>(kind)} << 32 | words, std::memory_order_release);
  return true;
}

}  // namespace evtool::agent
