// The control commands of the eventlog-socket library. They get no reply.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace evtool::record {

struct ProgramCommand {
  std::string_view name;
  std::string_view space;
  std::uint8_t code;
};

std::span<const ProgramCommand> program_commands();
std::string encode_command(const ProgramCommand& command);

// `address` is `unix:PATH`, `tcp:HOST:PORT` or a bare path.
// Returns whether the program took the connection. It serves only one at a time.
bool send_program_command(const std::string& address, const ProgramCommand& command);

}  // namespace evtool::record
