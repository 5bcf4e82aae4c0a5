#include "record/recorder.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "record/control/control.hpp"
#include "record/launch/child.hpp"
#include "record/launch/signals.hpp"
#include "record/launch/static_log.hpp"
#include "record/link/agent_server.hpp"
#include "record/perf/sampling_setup.hpp"
#include "record/process/process_tree.hpp"
#include "target/proc.hpp"

namespace evtool::record {
namespace {

constexpr int tick_ms = 25;
// How often the file is brought up to date, which bounds what a killed recorder loses.
constexpr u64 save_every_ns = second_ns / 4;

// Each thread that is sampled takes a descriptor. The child keeps the user's limit.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Recorder {
 public:
  explicit Recorder(const RecordOptions& options)
      : options_(options),
        log_(options),
        context_{options, log_, {}},
        switched_on_(!options.paused) {
    if (!options.pid) child_.emplace(options.command, signals_.original_mask());
    const pid_t root = child_ ? child_->pid() : options.pid.value_or(0);
    // Before any socket or perf event is opened, which its helper process would keep alive.
    if (child_) signals_.forward_to(root);
    raise_descriptor_limit();
    processes_.emplace(context_, root, set_up_sampling(context_, root));
    open_control();
    context_.began_ns = now_ns();
    if (!child_) return;
    auto variables = agents_.emplace(options.agent_path).variables(context_.sampling.use_timers);
    static_log_ = StaticLog::prepare(context_, variables);
    child_->release(variables);
  }

  RecordResult run() {
    while (!is_over()) {
      std::array<pollfd, 3> waits{{{signals_.descriptor(), POLLIN, 0},
                                   {agents_ ? agents_->descriptor() : -1, POLLIN, 0},
                                   {control_ ? control_->descriptor() : -1, POLLIN, 0}}};
      poll(waits.data(), waits.size(), tick_ms);
      if (waits[0].revents != 0) asked_to_stop_ = signals_.handle() || asked_to_stop_;
      guarded([&] {
        if (waits[1].revents != 0)
          agents_->serve([&](const agent::Request& request, Fd& passed) {
            return processes_->handle(request, passed);
          });
        if (waits[2].revents != 0)
          control_->serve([&](std::string_view request) { return handle_control(request); });
        step();
      });
    }
    guarded([&] { finish(); });
    return log_.result;
  }

 private:
  void open_control() {
    try {
      control_.emplace(options_.control_socket);
    } catch (const Error&) {
      if (!options_.control_socket.empty() || options_.paused) throw;
    }
  }

  bool is_over() {
    if (!child_)
      return asked_to_stop_ || log_.file() == nullptr ||
             target::has_ended(options_.pid.value_or(0));
    status_ = child_->reap();
    return status_.has_value();
  }

  // Whatever goes wrong here, the program runs on.
  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (log_.file() != nullptr || !log_.result.failure) log_.abandon(error.what());
      context_.sampling.on = false;
      processes_->apply_sampling();
    }
  }

  void step() {
    const u64 now = now_ns();
    if (now - std::max(saved_ns_, context_.began_ns) < save_every_ns) {
      processes_->read(RtsStream::Reach::flushed);
    } else {
      saved_ns_ = now;
      if (!log_.started()) log_.start(context_.began_ns);
      processes_->tidy();
      state_sampling_once();
      if (LogFile* file = log_.file()) file->flush();
    }
    if (log_.file() == nullptr) return;
    if (options_.duration_ns && now - context_.began_ns >= *options_.duration_ns && !timed_out_) {
      timed_out_ = true;
      close_file(true);
      if (child_)
        options_.say(fmt::format("the time is up and {} is finished; the program runs on",
                                 shell_word(log_.result.files.back())));
    } else if (options_.rotate_bytes &&
               log_.file()->file().size() - opening_bytes_ >= *options_.rotate_bytes) {
      rotate();
    }
  }

  // Each file opens with the state of sampling at its start.
  void state_sampling_once() {
    LogFile* file = log_.file();
    if (file == nullptr || stated_in_file_ == log_.file_number()) return;
    stated_in_file_ = log_.file_number();
    file->writer().write(file->start_ns(), {}, sampling_event(context_.sampling));
  }

  void update_sampling() {
    const bool on = switched_on_ && log_.file() != nullptr;
    if (on == context_.sampling.on) return;
    context_.sampling.on = on;
    processes_->apply_sampling();
    log_.write(now_ns(), 0, sampling_event(context_.sampling));
  }

  void catch_up() {
    processes_->drain();
    state_sampling_once();
  }

  void close_file(bool is_last) {
    catch_up();
    log_.close(is_last);
    if (is_last) update_sampling();
  }

  // Sampling goes on meanwhile: what arrives waits in the rings for the next file.
  void rotate() {
    if (!log_.started()) log_.start(context_.began_ns);
    const u64 seam_ns = now_ns();
    // By this, `merge` can tell a file that is missing from a time in which nothing happened.
    if (LogFile* file = log_.file())
      file->writer().write(file->start_ns(), {}, ExcerptEnd{log_.log_time(seam_ns)});
    close_file(false);
    log_.open_next(seam_ns);
    state_sampling_once();
    update_sampling();
    processes_->announce_all();
    log_.file()->flush();
    opening_bytes_ = log_.file()->file().size();
  }

  ControlReply handle_control(std::string_view request) {
    try {
      catch_up();
      if (request == "start" || request == "stop") {
        switched_on_ = request == "start";
        update_sampling();
        processes_->drain();
      } else if (request == "rotate") {
        rotate();
      } else if (request != "status") {
        return {{"error", "the recording does not know that request"}};
      }
    } catch (const Error& error) {
      guarded([&] { throw Error(error); });
      return {{"error", error.what()}};
    }
    const RecordResult& result = log_.result;
    return {{"pid", std::to_string(child_ ? child_->pid() : options_.pid.value_or(0))},
            {"recorder_pid", std::to_string(getpid())},
            {"switched_on", switched_on_ ? "1" : "0"},
            {"writing", log_.file() != nullptr ? "1" : "0"},
            {"samples", std::to_string(result.totals.samples)},
            {"samples_lost", std::to_string(result.totals.samples_lost)},
            {"output", options_.output},
            {"finished", result.files.empty() ? "" : result.files.back()}};
  }

  void finish() {
    RecordResult& result = log_.result;
    if (status_) {
      result.exit_code = WIFEXITED(*status_) ? WEXITSTATUS(*status_) : 0;
      result.signal = WIFSIGNALED(*status_) ? WTERMSIG(*status_) : 0;
    }
    if (!log_.started()) log_.start(context_.began_ns);
    processes_->read(RtsStream::Reach::flushed);
    if (static_log_ && processes_->root().is_wanted())
      static_log_->read_into(processes_->root(), log_);
    if (child_) processes_->end_root(status_);
    close_file(true);

    if (options_.pid) {
      log_.note(
          "a running process gives IP samples only; start it under `evtool record` for stacks, GC "
          "and RTS events");
    } else if (!processes_->saw_runtime() && !static_log_) {
      log_.note(
          "no GHC runtime was seen (the program is not Haskell, or was linked with "
          "-rtsopts=ignoreAll), so there are IP samples only");
    } else if (result.totals.processes == 0) {
      log_.note("no process matched --only");
    }
    if (processes_->saw_logging_compiler() && result.totals.compiler_passes == 0) {
      log_.note("GHC logged no passes; add -ddump-timings to its flags for `evtool timings`");
    }
  }

  const RecordOptions& options_;
  Signals signals_;
  LogSeries log_;
  Context context_;
  std::optional<Child> child_;
  std::optional<ProcessTree> processes_;
  std::optional<AgentServer> agents_;
  std::optional<ControlServer> control_;
  std::optional<StaticLog> static_log_;
  std::optional<int> status_;
  u64 saved_ns_ = 0;
  u64 opening_bytes_ = 0;
  u32 stated_in_file_ = 0;
  bool switched_on_;
  bool asked_to_stop_ = false;
  bool timed_out_ = false;
};

}  // namespace

RecordResult run(const RecordOptions& options) { return Recorder(options).run(); }

}  // namespace evtool::record
