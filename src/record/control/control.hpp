// The socket through which `evtool ctl` reaches a recording. A request is one word and a newline.
// The reply comes once it has taken effect: names and values, each ended by a NUL.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <vector>

#include "base/fd.hpp"

namespace evtool::record {

using ControlReply = std::map<std::string, std::string>;

class ControlServer {
 public:
  // An empty path means the default place, where `find_recordings` looks.
  explicit ControlServer(const std::string& path);
  ControlServer(const ControlServer&) = delete;
  ControlServer& operator=(const ControlServer&) = delete;
  ~ControlServer();

  [[nodiscard]] int descriptor() const { return listener_.get(); }
  void serve(const std::function<ControlReply(std::string_view)>& handle);

 private:
  std::string path_;
  Fd listener_;
};

// A place for a socket of this user's, in TMPDIR.
std::string own_socket_path(const std::string& ending);
inline std::string default_socket_of(int recorder) {
  return own_socket_path(std::to_string(recorder) + ".sock");
}
// Whether a process of this user listens there. A killed one's socket is removed.
bool is_own_listener(const std::string& path);

// Throws Error if the recording cannot be reached or refuses.
ControlReply send_control(const std::string& path, std::string_view request);

// The sockets of this user's running recordings that are in the default place.
std::vector<std::string> find_recordings();

}  // namespace evtool::record
