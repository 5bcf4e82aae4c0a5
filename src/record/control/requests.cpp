#include "record/control/requests.hpp"

#include <unistd.h>

namespace evtool::record {
namespace {

// Returns why there is none, or null.
const char* take_requested_snapshots(Context& context, ProcessTree& processes) {
  LogSeries& log = context.log;
  if (!context.options.snapshots) return "the recording was not started with --heap or --all";
  if (log.file() == nullptr) return "no log is being written";
  const u64 before = log.result.totals.snapshots;
  if (!processes.take_snapshots(10 * second_ns))
    return "the program neither collected garbage nor was idle for 10 s; the snapshot follows "
           "when it does";
  log.file()->flush();
  return log.result.totals.snapshots == before
             ? "no snapshot could be taken; the recording will say why when it ends"
             : nullptr;
}

}  // namespace

ControlReply answer_request(std::string_view request, pid_t root, Context& context,
                            ProcessTree& processes, Rotation& rotation) {
  rotation.catch_up(request == "stop");
  if (request == "start" || request == "stop") {
    rotation.switch_sampling(request == "start");
  } else if (request == "rotate") {
    rotation.rotate_and_wait();
  } else if (request == "snapshot") {
    if (const char* why_not = take_requested_snapshots(context, processes))
      return {{"error", why_not}};
  } else if (request != "status") {
    return {{"error", "the recording does not know that request"}};
  }
  const RecordResult& result = context.log.result;
  return {{"pid", std::to_string(root)},
          {"recorder_pid", std::to_string(getpid())},
          {"switched_on", rotation.is_switched_on() ? "1" : "0"},
          {"writing", context.log.file() != nullptr ? "1" : "0"},
          {"samples", std::to_string(result.totals.samples)},
          {"samples_lost", std::to_string(result.totals.samples_lost)},
          {"snapshots", std::to_string(result.totals.snapshots)},
          {"output", context.options.output},
          {"finished", result.last_file}};
}

}  // namespace evtool::record
