#include "record/control/command_relay.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <filesystem>

#include "base/text.hpp"

namespace evtool::record {
namespace {

// The reader and `ctl` may name one socket from different folders.
std::string relay_path(std::string_view address) {
  std::string name(address);
  if (!address.starts_with("tcp:")) {
    strip_prefix(address, "unix:");
    std::error_code absent;
    name = std::filesystem::canonical(address, absent);
  }
  return own_socket_path(fmt::format("{:x}.reader", std::hash<std::string>()(name)));
}

ControlReply pass_on(std::string_view request, int connection) {
  for (const ProgramCommand& command : program_commands()) {
    if (command.name != request) continue;
    const std::string message = encode_command(command);
    if (send(connection, message.data(), message.size(), MSG_NOSIGNAL) > 0) return {{"sent", "1"}};
    return {{"error", "the program has closed its connection"}};
  }
  return {{"error", "the reader does not know that command"}};
}

}  // namespace

CommandRelay::CommandRelay(const std::string& address, int connection)
    : server_(relay_path(address)), thread_([this, connection](const std::stop_token& stop) {
        constexpr int interval_ms = 50;
        for (pollfd request{server_.descriptor(), POLLIN, 0}; !stop.stop_requested();) {
          if (poll(&request, 1, interval_ms) > 0)
            server_.serve([&](std::string_view name) { return pass_on(name, connection); });
        }
      }) {}

bool send_through_reader(const std::string& address, const ProgramCommand& command) {
  const std::string path = relay_path(address);
  if (!is_own_listener(path)) return false;
  send_control(path, command.name);
  return true;
}

}  // namespace evtool::record
