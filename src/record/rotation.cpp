#include "record/rotation.hpp"

#include <unistd.h>

#include "record/perf/sampling_setup.hpp"

namespace evtool::record {

bool Rotation::is_due(u64 now) const {
  const RecordOptions& options = context_.options;
  return (options.rotate_bytes &&
          log_.file()->file().size() - opening_bytes_ >= *options.rotate_bytes) ||
         (options.rotate_ns &&
          now - std::max(rotated_ns_, context_.began_ns) >= *options.rotate_ns);
}

void Rotation::rotate() {
  log_.start_once(context_.began_ns);
  const u64 boundary_ns = rotated_ns_ = now_ns();
  // By this, `merge` can tell a file that is missing from a time in which nothing happened.
  if (LogFile* file = log_.file())
    file->writer().write(file->start_ns(), {}, ExcerptEnd{log_.log_time(boundary_ns)});
  catch_up(false);
  begin_closing(false, now_ns());
  processes_.forget_unused_files();
  log_.open_next(boundary_ns);
  state_sampling_once();
  update_sampling();
  processes_.announce_all();
  log_.file()->flush();
  opening_bytes_ = log_.file()->file().size();
}

void Rotation::rotate_and_wait() {
  await_closed_file();
  rotate();
  await_closed_file();
}

void Rotation::close_last_file() {
  await_closed_file();
  catch_up(true);
  // The wait for the last snapshots is no part of the run.
  const bool is_over =
      context_.options.snapshots && context_.last_exit_ns != 0 && processes_.running().empty();
  const u64 end_ns = is_over ? context_.last_exit_ns : now_ns();
  processes_.stop_watching();
  begin_closing(true, end_ns);
  log_.settle(true);
  processes_.forget_unused_files();
  update_sampling();
}

void Rotation::begin_closing(bool is_last, u64 end_ns) {
  log_.begin_closing(
      is_last, [this, end_ns, handler_ns = std::exchange(context_.handler_ns, 0)](Writer& writer) {
        const u64 cpu_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);
        writer.write(log_.log_time(end_ns), {}, RecordingCost{cpu_ns - stated_cpu_ns_, handler_ns});
        stated_cpu_ns_ = cpu_ns;
      });
}

// The rings are emptied meanwhile.
void Rotation::await_closed_file() {
  for (; !log_.settle(false); usleep(1000)) processes_.read(RtsStream::Reach::flushed);
}

void Rotation::switch_sampling(bool on) {
  is_switched_on_ = on;
  update_sampling();
  processes_.drain(false);
}

void Rotation::state_sampling_once() {
  LogFile* file = log_.file();
  if (file == nullptr || stated_in_file_ == log_.file_number()) return;
  stated_in_file_ = log_.file_number();
  file->writer().write(file->start_ns(), {}, sampling_event(context_.sampling));
}

void Rotation::catch_up(bool stops_sampling) {
  processes_.drain(stops_sampling);
  state_sampling_once();
}

void Rotation::update_sampling() {
  const bool on = is_switched_on_ && log_.file() != nullptr;
  if (on == context_.sampling.on) return;
  context_.sampling.on = on;
  processes_.apply_sampling();
  log_.write(now_ns(), 0, sampling_event(context_.sampling));
}

}  // namespace evtool::record
