// eventlog-socket serves one connection at a time. So while evtool reads a program's socket, `ctl`
// asks that reader to send its command on the connection that the program is serving.
#pragma once

#include <thread>

#include "record/control/control.hpp"
#include "record/control/eventlog_socket.hpp"

namespace evtool::record {

class CommandRelay {
 public:
  // `connection` is to the program at `address`, and must outlive this. Throws Error if there is
  // nowhere to listen.
  CommandRelay(const std::string& address, int connection);

 private:
  ControlServer server_;
  std::jthread thread_;
};

// Returns false if no evtool of this user is reading that address.
bool send_through_reader(const std::string& address, const ProgramCommand& command);

}  // namespace evtool::record
