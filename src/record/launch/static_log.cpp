#include "record/launch/static_log.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "eventlog/framer.hpp"
#include "record/launch/child.hpp"
#include "record/launch/rts_flags.hpp"

namespace evtool::record {
namespace {

// The wall clock at the log's time 0.
std::optional<u64> find_origin(Framer& framer) {
  for (RawEvent event; framer.next(event);) {
    if (event.kind != kind_of<WallClockTime>) continue;
    if (const auto wall = decode<WallClockTime>(event.payload))
      return wall->seconds * second_ns + wall->nanoseconds - event.time_ns;
  }
  return std::nullopt;
}

}  // namespace

std::optional<symbols::RuntimeInfo> static_runtime(const std::string& path) {
  try {
    const symbols::ElfFile file(path);
    return file.is_static() ? symbols::probe_runtime(file, std::nullopt) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // A script, or something that exec will refuse.
  }
}

std::optional<StaticLog> StaticLog::prepare(Context& context,
                                            std::map<std::string, std::string>& variables) {
  const std::vector<std::string>& command = context.options.command;
  const auto runtime = static_runtime(find_program(command[0]));
  if (!runtime) return std::nullopt;
  context.saw_runtime = true;
  const std::string name(base_name(command[0]));
  if (context.sampling.use_timers)
    context.log.note(
        fmt::format("no stacks or GC records for {}: it is fully static, and cannot be sampled "
                    "from outside without perf_event",
                    name));
  const char* users_flags = std::getenv(rts::flags_variable);
  const LogPlan plan = plan_log(*runtime,
                                {.linked = "",
                                 .environment = users_flags != nullptr ? users_flags : "",
                                 .arguments = command},
                                context.options.rts_flags, context.options.rts_events);
  StaticLog log;
  log.runtime_ = *runtime;
  log.started_unix_ns_ = now_ns(CLOCK_REALTIME);
  std::string flags = plan.added_flags;
  if (!plan.capture) {
    if (!plan.why_not.empty())
      context.log.note(fmt::format("no RTS events from {}: {}", name, plan.why_not));
  } else if (plan.user_wants_log) {
    log.path_ = plan.users_log_path.empty() ? name + ".eventlog" : plan.users_log_path;
  } else {
    log.file_ = temporary_file();
    log.path_ = fmt::format("/proc/{}/fd/{}", getpid(), log.file_.get());
    flags += fmt::format(" {}{}", rts::log_path_flag, log.path_);
  }
  if (!flags.empty()) {
    variables[agent::static_flags_variable] = flags;
    variables[rts::flags_variable] = users_flags != nullptr ? flags + " " + users_flags : flags;
  }
  return log;
}

void StaticLog::read_into(RecordedProcess& process, LogSeries& log) const {
  process.set_runtime(runtime_);
  process.log().announce();
  if (path_.empty()) return;
  if (log.file() == nullptr)
    return log.note(
        fmt::format("no RTS events from {}: those of a fully static program are read at its end, "
                    "and the log ended first",
                    process.identity().name()));
  std::optional<Framer> framer;
  u64 origin_unix_ns = 0;
  try {
    origin_unix_ns = find_origin(framer.emplace(open_source(path_))).value_or(started_unix_ns_);
    if (origin_unix_ns + second_ns < started_unix_ns_)
      throw Error("the log is from an earlier run");
    framer.emplace(open_source(path_));
  } catch (const Error&) {
    return log.note(fmt::format("no RTS events from {}: it wrote none; it may ignore GHCRTS",
                                process.identity().name()));
  }
  RtsEventWriter& events = process.rts_events();
  events.on_rts_header(framer->layout().header(), origin_unix_ns - boot_unix_ns());
  framer->for_each([&](const RawEvent& event) { events.on_rts_event(event); });
  if (!framer->diagnostics().complete()) {
    process.log().write_unknown_loss(now_ns());
    log.warn(fmt::format("some events of {} are lost, as it is fully static and died or forked",
                         process.identity().name()));
  }
}

}  // namespace evtool::record
