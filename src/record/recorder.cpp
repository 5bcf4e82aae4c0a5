#include "record/recorder.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "record/closing_notes.hpp"
#include "record/control/requests.hpp"
#include "record/files/file_command.hpp"
#include "record/job_control.hpp"
#include "record/launch/agent_file.hpp"
#include "record/launch/child.hpp"
#include "record/launch/signals.hpp"
#include "record/launch/static_log.hpp"
#include "record/link/agent_server.hpp"
#include "record/perf/sampling_setup.hpp"
#include "record/process/process_tree.hpp"
#include "record/rotation.hpp"
#include "target/proc.hpp"

namespace evtool::record {
namespace {

// An agent cannot wake the recorder, as it has no descriptor. So the recorder looks again soon
// after anything has happened, and then less and less often.
constexpr int longest_wait_ms = 32;
// How often the file is brought up to date, which bounds what a killed recorder loses.
constexpr u64 save_every_ns = second_ns / 4;
constexpr u64 publish_every_ns = 2 * second_ns;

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
      : options_(options), log_(options), context_{options, log_} {
    if (!options.file_command.empty())
      log_.on_finished = [this](const std::string& file) { file_command_.add(file); };
    // A bad path fails here, before anything runs.
    if (options.publish) options.publish({});
    if (!options.pid) child_.emplace(options.command, signals_.original_mask());
    root_ = child_ ? child_->pid() : options.pid.value_or(0);
    if (child_) {
      close_inherited_descriptors();
      // Before any socket or perf event is opened, which its helper process would keep alive.
      signals_.forward_to(root_);
    }
    raise_descriptor_limit();
    processes_.emplace(context_, root_, set_up_sampling(context_, root_));
    rotation_.emplace(context_, *processes_);
    job_control_.emplace(signals_, *processes_, log_, [this](const auto& work) { guarded(work); });
    open_control();
    context_.began_ns = now_ns();
    if (child_)
      launch();
    else
      log_.start_once(context_.began_ns);
  }

  RecordResult run() {
    while (!has_root_ended()) wait_and_work();
    guarded([&] { end_root(); });
    if (child_) {
      reap_child();
      asked_to_stop_ = false;
      // Those that end with the command, as the members of a pipeline do, get a moment for that.
      const u64 deadline_ns = now_ns() + second_ns / 10;
      while (!asked_to_stop_ && log_.file() != nullptr && !processes_->running().empty() &&
             (options_.wait_for_all || now_ns() < deadline_ns))
        wait_and_work();
    }
    guarded([&] { finish(); });
    if (options_.publish) publish({});
    finish_file_commands();
    return log_.result;
  }

 private:
  // The program has ended, so a signal now means to stop waiting.
  void finish_file_commands() {
    bool gives_up = false;
    while (!gives_up && !file_command_.step()) {
      pollfd signalled{signals_.descriptor(), POLLIN, 0};
      poll(&signalled, 1, longest_wait_ms);
      signals_.handle([&](int signal) { gives_up = gives_up || signals_.asks_to_end(signal); });
    }
    file_command_.give_up();
  }

  // A full disk there must not end the recording.
  void publish(const std::vector<ProcessFigures>& figures) {
    try {
      options_.publish(figures);
    } catch (const Error& error) {
      log_.warn(error.what());
    }
  }

  void publish_if_due(u64 now) {
    if (!options_.publish || now - std::max(published_ns_, context_.began_ns) < publish_every_ns)
      return;
    published_ns_ = now;
    std::vector<ProcessFigures> figures;
    for (const RecordedProcess* process : processes_->running()) {
      if (process->identity().runtime) figures.push_back(process->figures());
    }
    publish(figures);
  }

  void open_control() {
    try {
      control_.emplace(options_.control_socket);
    } catch (const Error&) {
      if (!options_.control_socket.empty() || options_.paused) throw;
    }
  }

  void launch() {
    context_.address = agents_.emplace(context_.sampling.use_timers).address();
    context_.agent_path = agent_file_.emplace(options_.agent_path).path();
    std::map<std::string, std::string> variables{
        {agent::address_variable, agents_->address_text()}};
    if (const auto preload = agent_file_->preload_for(find_program(options_.command[0])))
      variables["LD_PRELOAD"] = *preload;
    static_log_ = StaticLog::prepare(context_, variables);
    if (static_log_ && !is_set_id(find_program(options_.command[0])))
      processes_->expect_static_program(root_);
    child_->release(variables);
  }

  bool has_root_ended() {
    if (child_) return child_->has_ended();
    return asked_to_stop_ || (options_.live && options_.live->is_done()) ||
           log_.file() == nullptr || target::has_ended(root_);
  }

  void wait_and_work() {
    std::vector<pollfd> waits{{signals_.descriptor(), POLLIN, 0},
                              {agents_ ? agents_->descriptor() : -1, POLLIN, 0},
                              {control_ ? control_->descriptor() : -1, POLLIN, 0}};
    if (polls_perf_) {
      for (const int descriptor : processes_->descriptors())
        waits.push_back({descriptor, POLLIN, 0});
    }
    poll(waits.data(), waits.size(), wait_ms_);
    // perf's descriptors stay ready once they follow no thread, as after a set-user-id exec.
    if (waits.size() > 3 && (waits.back().revents & POLLHUP) != 0) polls_perf_ = false;
    wait_ms_ = waits[1].revents != 0 ? 1 : std::min(2 * wait_ms_, longest_wait_ms);
    if (waits[0].revents != 0) handle_signals();
    // Once anything has been traced, no signal tells of a stop.
    job_control_->follow(child_ && !has_reaped_ ? &*child_ : nullptr);
    guarded([&] {
      if (waits[1].revents != 0) {
        agents_->serve(
            [&](const Peer& peer) { return processes_->admits(peer); },
            [&](pid_t pid, agent::Passed what, const Fd& passed) { take(pid, what, passed); });
      }
      if (waits[2].revents != 0)
        control_->serve([&](std::string_view request) { return handle_control(request); });
      step();
    });
  }

  void take(pid_t pid, agent::Passed what, const Fd& passed) {
    if (what == agent::Passed::channel) return processes_->attach(pid, passed);
    if (static_runtime(fmt::format("/proc/self/fd/{}", passed.get())))
      processes_->expect_static_program(pid);
  }

  void handle_signals() {
    signals_.handle([&](int signal) {
      asked_to_stop_ = asked_to_stop_ || signals_.asks_to_end(signal);
      if (signal == SIGTERM && child_) guarded([&] { processes_->dump_all(terminated_reason); });
      if (is_stop(signal) && !child_) job_control_->stop_recorder(signal);
    });
  }

  // Whatever goes wrong here, the program runs on.
  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (log_.file() != nullptr || !log_.result.failure) log_.abandon(error.what());
      context_.sampling.on = false;
      processes_->apply_sampling();
      processes_->stop_watching();
    }
  }

  void step() {
    const u64 now = now_ns();
    if (now - std::max(saved_ns_, context_.began_ns) < save_every_ns) {
      if (processes_->read(RtsStream::Reach::flushed)) wait_ms_ = 1;
    } else {
      saved_ns_ = now;
      processes_->tidy();
      rotation_->state_sampling_once();
      if (LogFile* file = log_.file()) file->flush();
    }
    const bool is_settled = log_.settle(false);
    file_command_.step();
    publish_if_due(now);
    if (log_.file() == nullptr) return;
    if (options_.duration_ns && now - context_.began_ns >= *options_.duration_ns && !timed_out_) {
      timed_out_ = true;
      processes_->dump_all("end of --duration");
      if (options_.snapshots) processes_->take_snapshots(2 * second_ns);
      rotation_->close_last_file();
      if (child_)
        options_.say(fmt::format("the time is up and {} is finished; the program runs on",
                                 shell_word(log_.result.last_file)));
    } else if (is_settled && rotation_->is_due(now)) {
      rotation_->rotate();
    } else if (options_.live &&
               now - std::max(shown_ns_, context_.began_ns) >= options_.live->interval_ns) {
      shown_ns_ = now;
      rotation_->rotate_and_wait();
      options_.live->show(log_.result.last_file, log_.result.notes);
    }
  }

  ControlReply handle_control(std::string_view request) {
    try {
      return answer_request(request, root_, context_, *processes_, *rotation_);
    } catch (const Error& error) {
      guarded([&] { throw Error(error); });
      return {{"error", error.what()}};
    }
  }

  void end_root() {
    if (!child_) return;
    log_.start_once(context_.began_ns);
    processes_->read(RtsStream::Reach::flushed);
    RecordedProcess& root = processes_->root();
    root.read_cpu_clock();
    if (static_log_ && root.is_wanted()) static_log_->read_into(root, log_);
    processes_->end_root(reap_child());
  }

  int reap_child() {
    if (has_reaped_) return status_;
    has_reaped_ = true;
    signals_.stop_forwarding();
    status_ = child_->reap();
    log_.result.exit_code = WIFEXITED(status_) ? WEXITSTATUS(status_) : 0;
    log_.result.signal = WIFSIGNALED(status_) ? WTERMSIG(status_) : 0;
    return status_;
  }

  void finish() {
    if (child_ && log_.file() != nullptr) {
      processes_->tidy();
      note_running_processes(log_, processes_->running());
    }
    rotation_->close_last_file();
    add_closing_notes(context_, *processes_);
  }

  const RecordOptions& options_;
  Signals signals_;
  LogSeries log_;
  Context context_;
  FileCommand file_command_{options_, log_, signals_.original_mask()};
  std::optional<Child> child_;
  pid_t root_ = 0;
  std::optional<ProcessTree> processes_;
  std::optional<Rotation> rotation_;
  std::optional<JobControl> job_control_;
  std::optional<AgentServer> agents_;
  std::optional<AgentFile> agent_file_;
  std::optional<ControlServer> control_;
  std::optional<StaticLog> static_log_;
  int status_ = 0;
  int wait_ms_ = 1;
  u64 saved_ns_ = 0;
  u64 shown_ns_ = 0;
  u64 published_ns_ = 0;
  bool polls_perf_ = true;
  bool has_reaped_ = false;
  bool asked_to_stop_ = false;
  bool timed_out_ = false;
};

}  // namespace

RecordResult run(const RecordOptions& options) { return Recorder(options).run(); }

}  // namespace evtool::record
