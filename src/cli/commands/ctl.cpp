#include <fmt/format.h>
#include <algorithm>

#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "record/control/command_relay.hpp"
#include "record/control/control.hpp"
#include "record/control/eventlog_socket.hpp"
#include "target/proc.hpp"

namespace evtool::cli {
namespace {

std::string choose_recording(const Arguments& arguments) {
  arguments.forbid_together("--socket", "--pid");
  if (arguments.has("--socket")) return arguments.text("--socket");
  const std::string pid = arguments.text("--pid");
  std::vector<std::string> sockets;
  std::vector<std::string> descriptions;
  // Another recording may be too busy to answer, so the one that the id suggests is asked first.
  std::vector<std::string> all = record::find_recordings();
  const pid_t number = parse_integer<pid_t>(pid).value_or(0);
  const auto is_likely = [&](const std::string& socket) {
    return number > 0 && (socket == record::default_socket_of(number) ||
                          socket == record::default_socket_of(target::parent_of(number)));
  };
  std::ranges::stable_partition(all, is_likely);
  for (const std::string& socket : all) {
    record::ControlReply status;
    try {
      status = record::send_control(socket, "status");
    } catch (const Error&) {
      continue;  // It has just ended.
    }
    if (!pid.empty() && status["pid"] != pid && status["recorder_pid"] != pid) continue;
    if (is_likely(socket)) return socket;
    sockets.push_back(socket);
    descriptions.push_back(fmt::format("{} ({})", status["pid"], status["output"]));
  }
  if (sockets.empty())
    throw Error(
        "no such recording of yours is running; if it was given --socket, give that here too");
  if (sockets.size() > 1)
    throw UsageError("several recordings are running; choose one with --pid: " +
                     join(descriptions, ", "));
  return sockets[0];
}

model::Report status_report(record::ControlReply reply, const std::string& action) {
  const auto number = [&](const std::string& key) { return parse_integer<u64>(reply[key]); };
  const bool writing = reply["writing"] == "1";
  const bool switched_on = reply["switched_on"] == "1";
  model::Report report;
  report.verdict =
      !writing ? "No log is being written, so nothing is sampled; `evtool ctl rotate` begins one."
      : switched_on ? "Sampling is on."
                    : "Sampling is off.";
  if (action == "rotate")
    report.verdict = fmt::format("Finished {}. {}", reply["finished"], report.verdict);
  if (action == "snapshot") report.verdict = "Took a heap snapshot. " + report.verdict;
  report.metrics = {{"sampling", "", Unit::none, switched_on && writing},
                    {"switched_on", "", Unit::none, switched_on},
                    {"writing", "", Unit::none, writing},
                    {"pid", "Process", Unit::none, number("pid")},
                    {"recorder_pid", "", Unit::none, number("recorder_pid")},
                    {"samples", "Samples", Unit::count, number("samples")},
                    {"samples_lost", "Samples lost", Unit::count, number("samples_lost")},
                    {"snapshots", "", Unit::count, number("snapshots")},
                    {"output", "Output", Unit::none, reply["output"]},
                    {"finished", "", Unit::none, model::text_or_null(reply["finished"])}};
  return report;
}

int run_ctl(const Arguments& arguments) {
  const std::string action = arguments.text("ACTION");
  for (const record::ProgramCommand& command : record::program_commands()) {
    if (command.name != action) continue;
    if (!arguments.has("--socket"))
      throw UsageError(
          action +
          " goes to a program that uses eventlog-socket; give --socket unix:PATH or tcp:HOST:PORT");
    if (record::send_through_reader(arguments.text("--socket"), command)) return done;
    say("warning: eventlog-socket sends its log to whoever connects, so this ends a log that the "
        "program is writing to a file");
    if (!record::send_program_command(arguments.text("--socket"), command))
      say("warning: the program has not taken the connection, so the command waits until its "
          "present reader has gone");
    return done;
  }
  std::string socket = choose_recording(arguments);
  if (socket.starts_with("unix:")) socket.erase(0, 5);
  print_report(status_report(record::send_control(socket, action), action), arguments, {});
  return done;
}

}  // namespace

Command ctl_command() {
  std::vector<std::string> actions{"start", "stop", "status", "rotate", "snapshot"};
  for (const record::ProgramCommand& command : record::program_commands())
    actions.emplace_back(command.name);
  return {
      "ctl",
      "Start, stop or rotate a running recording, or take a heap snapshot",
      {"evtool ctl start", "evtool ctl rotate --pid 4242",
       "evtool ctl heap-census --socket unix:/tmp/prog.sock"},
      {Option{"ACTION", "",
              "The first five control a recording. The others go to a program that uses "
              "eventlog-socket"}
           .needed()
           .one_of(actions),
       {"--socket", "PATH", "The recording's socket, or the program's unix:PATH or tcp:HOST:PORT"},
       {"--pid", "PID", "Which recording, by its program or its recorder, if several are running"},
       format_option()},
      run_ctl};
}

}  // namespace evtool::cli
