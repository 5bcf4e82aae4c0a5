#include "record/process/process_log.hpp"

#include <sys/wait.h>

namespace evtool::record {

u32 ProcessLog::announce() {
  if (number_ == 0) number_ = static_cast<u32>(++series_.result.totals.processes);
  LogFile* file = series_.file();
  if (file == nullptr || is_announced()) return number_;
  announced_in_ = series_.file_number();
  const symbols::RuntimeInfo runtime = identity_.runtime.value_or(symbols::RuntimeInfo{});
  const std::string name = identity_.name();
  file->writer().write(
      file->start_ns(), {no_cap, number_},
      Process{static_cast<u32>(identity_.pid), static_cast<u32>(identity_.parent),
              std::string_view(name), std::string_view(identity_.executable),
              std::string_view(runtime.version), std::string_view(runtime.way),
              identity_.rts_flags ? std::optional<CString>(std::string_view(*identity_.rts_flags))
                                  : std::nullopt});
  if (!identity_.compiled_package.empty())
    file->writer().write(file->start_ns(), {no_cap, number_},
                         CompiledPackage{std::string_view(identity_.compiled_package)});
  if (write_definitions_) write_definitions_();
  return number_;
}

void ProcessLog::announce_again() {
  announced_in_ = 0;
  announce();
}

void ProcessLog::write_loss(u64 monotonic_ns, const Loss& loss) {
  write(monotonic_ns, loss);
  series_.result.totals.samples_lost += loss.samples;
  series_.result.totals.collections_lost += loss.collections;
  series_.result.totals.event_bytes_lost += loss.event_bytes;
}

void ProcessLog::write_throttles(u64 monotonic_ns, u64 count) {
  write(monotonic_ns, Throttle{count});
  series_.warn("the kernel throttled sampling, so some time has no samples; sample less often");
}

void ProcessLog::write_exit(u64 monotonic_ns, std::optional<int> status) {
  const int how = status.value_or(0);
  write(monotonic_ns, ProcessExit{static_cast<u32>(identity_.pid), status.has_value(),
                                  static_cast<u8>(WIFEXITED(how) ? WEXITSTATUS(how) : 0),
                                  static_cast<u8>(WIFSIGNALED(how) ? WTERMSIG(how) : 0)});
  series_.release_numbers(number_);
}

}  // namespace evtool::record
