// Stream sockets. A Unix path that starts with a NUL byte is in the abstract namespace.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/fd.hpp"

namespace evtool {

bool is_socket_address(std::string_view name);
// Connects to `unix:PATH` or `tcp:HOST:PORT`.
Fd connect_address(const std::string& address);

// Invalid if nobody listens; errno says why.
Fd try_connect_unix(const std::string& path);
// A non-blocking listener. A socket file is open to its owner only.
Fd listen_unix(const std::string& path);

struct Peer {
  Fd socket;
  pid_t pid = 0;
  uid_t user = 0;
};
// The next waiting client, of any user. Its reads and writes give up after a second.
std::optional<Peer> accept_peer(const Fd& listener);

}  // namespace evtool
