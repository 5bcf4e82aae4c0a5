#include "base/socket.hpp"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

namespace evtool {
namespace {

struct UnixAddress {
  explicit UnixAddress(const std::string& path) {
    if (path.size() >= sizeof address.sun_path) {
      throw Error(path + ": a socket's path can have at most 107 bytes; use a shorter one");
    }
    address.sun_family = AF_UNIX;
    path.copy(address.sun_path, path.size());
    size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
  }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{};
  socklen_t size = 0;
};

Fd connect_tcp(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  if (colon < 4) throw Error(address + ": expected tcp:HOST:PORT");
  std::string host = address.substr(4, colon - 4);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), address.c_str() + colon + 1, &hints, &found)) {
    throw Error(address + ": " + gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  for (const addrinfo* at = found; at != nullptr; at = at->ai_next) {
    Fd fd(socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd && connect(fd.get(), at->ai_addr, at->ai_addrlen) == 0) return fd;
  }
  return {};
}

}  // namespace

bool is_socket_address(std::string_view name) {
  return name.starts_with("unix:") || name.starts_with("tcp:");
}

Fd try_connect_unix(const std::string& path) {
  const UnixAddress address(path);
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!fd || connect(fd.get(), address.get(), address.size) != 0) return {};
  return fd;
}

Fd connect_address(const std::string& address) {
  Fd fd = address.starts_with("tcp:") ? connect_tcp(address) : try_connect_unix(address.substr(5));
  if (!fd) throw_errno("cannot connect to " + address + " (is the program listening there?)");
  return fd;
}

Fd listen_unix(const std::string& path) {
  const UnixAddress address(path);
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // Linux gives the file the socket's mode, so it is never open to others, even briefly.
  if (!fd || fchmod(fd.get(), S_IRUSR | S_IWUSR) != 0 ||
      bind(fd.get(), address.get(), address.size) != 0 || listen(fd.get(), SOMAXCONN) != 0) {
    throw_errno("cannot listen on " + path.substr(path.starts_with('\0') ? 1 : 0));
  }
  return fd;
}

std::optional<Peer> accept_peer(const Fd& listener) {
  while (Fd client{accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) continue;
    const timeval patience{1, 0};
    for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO}) {
      setsockopt(client.get(), SOL_SOCKET, direction, &patience, sizeof patience);
    }
    return Peer{std::move(client), peer.pid, peer.uid};
  }
  return std::nullopt;
}

}  // namespace evtool
