#include "record/control/eventlog_socket.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "base/clock.hpp"
#include "base/socket.hpp"

namespace evtool::record {

std::span<const ProgramCommand> program_commands() {
  static constexpr std::array<ProgramCommand, 7> commands{{
      {"start-cost-centres", "eventlog-socket", 1},
      {"stop-cost-centres", "eventlog-socket", 2},
      {"start-heap-profile", "eventlog-socket", 3},
      {"stop-heap-profile", "eventlog-socket", 4},
      {"heap-census", "eventlog-socket", 5},
      {"start-stack-profiler", "ghc-stack-profiler", 1},
      {"stop-stack-profiler", "ghc-stack-profiler", 2},
  }};
  return commands;
}

std::string encode_command(const ProgramCommand& command) {
  constexpr char protocol_version = 0;
  std::string message = "\xf0\x9e\x97\x8c";
  message.append({protocol_version, static_cast<char>(command.space.size())})
      .append(command.space)
      .push_back(static_cast<char>(command.code));
  return message;
}

bool send_program_command(const std::string& address, const ProgramCommand& command) {
  const Fd socket = connect_address(is_socket_address(address) ? address : "unix:" + address);
  write_all(socket.get(), encode_command(command), address);
  // The program starts sending its log at once. Hanging up with that unread would reset the
  // connection, perhaps before it has read the command.
  std::array<char, 4096> ignored{};
  pollfd readable{socket.get(), POLLIN, 0};
  bool was_served = false;
  for (const std::uint64_t until_ns = now_ns() + second_ns / 5; now_ns() < until_ns;) {
    if (poll(&readable, 1, 20) <= 0) continue;
    was_served = true;
    if (read(socket.get(), ignored.data(), ignored.size()) <= 0) break;
  }
  return was_served;
}

}  // namespace evtool::record
