#include "record/process/recorded_process.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "record/process/unchanged_events.hpp"

namespace evtool {
namespace {

std::string text_of(const agent::Flags& flags) {
  return {flags.data(), strnlen(flags.data(), flags.size())};
}

template <class Record>
std::optional<Record> leading(std::span<const u64> words) {
  if (words.size_bytes() < sizeof(Record)) return std::nullopt;
  Record record{};
  std::memcpy(&record, words.data(), sizeof record);
  return record;
}

std::string stored(const RawEvent& event) {
  return std::string(reinterpret_cast<const char*>(&event), sizeof event).append(event.payload);
}

RawEvent restored(std::string_view bytes) {
  RawEvent event;
  std::memcpy(&event, bytes.data(), sizeof event);
  event.payload = bytes.substr(sizeof event);
  return event;
}

rts::Runtime runtime_of(const std::optional<RuntimeInfo>& info) {
  return info ? info->parsed() : rts::Runtime{};
}

}  // namespace

Tracee::Tracee(Tree& tree, pid_t pid, pid_t parent, std::string name)
    : tree_(tree),
      pid_(pid),
      parent_(parent),
      name_(std::move(name)),
      space_(tree.files, pid),
      samples_(tree.log, space_, static_cast<u32>(pid), [this] { return announce(); }) {}

Tracee::Tracee(const Tracee& parent, pid_t pid)
    : Tracee(parent.tree_, pid, parent.pid_, parent.name_) {
  executable_ = parent.executable_;
  space_ = AddressSpace(parent.space_, pid);
  runtime_ = parent.runtime_;
}

// The kernel keeps only 15 bytes of a name.
std::string Tracee::name() const {
  const std::string_view file = base_name(executable_);
  return name_.empty() || (name_.size() == 15 && file.starts_with(name_)) ? std::string(file)
                                                                          : name_;
}

bool Tracee::is_wanted() const {
  return tree_.options.only.empty() ||
         std::ranges::any_of(tree_.options.only, [&](const std::string& wanted) {
           return names_program(base_name(wanted), name()) ||
                  names_program(base_name(wanted), base_name(executable_));
         });
}

void Tracee::map(const Region& region) {
  if (executable_.empty()) executable_ = region.path;
  space_.add(region);
  samples_.forget_addresses();
}

void Tracee::read_from_proc() {
  std::error_code gone;
  if (executable_.empty())
    executable_ = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid_), gone);
  if (name_.empty()) name_ = trim(read_proc(pid_, "comm"));
  space_.read_from_proc();
}

void Tracee::add_sample(const RawSample& sample) {
  if (is_wanted() && !(samples_itself_ && sample.time_ns >= attached_ns_))
    samples_.add_from_kernel(sample);
}

agent::Reply Tracee::sampling_reply() const {
  agent::Reply reply;
  reply.shared_size = reader_->size();
  reply.sample = samples_itself_;
  reply.timer_period_ns = tree_.sampling.use_timers ? tree_.sampling.event.period : 0;
  reply.walk_stacks = tree_.options.stacks && runtime_;
  reply.runtime = runtime_of(runtime_);
  return reply;
}

agent::Reply Tracee::attach(Fd& memory) {
  read_from_proc();
  if (!is_wanted()) return {};
  reader_ = std::make_unique<ChannelReader>();
  memory = reader_->take_descriptor();
  attached_ns_ = now_ns();
  samples_itself_ = tree_.sampling.use_timers || tree_.options.stacks;
  apply_sampling();
  return sampling_reply();
}

agent::Reply Tracee::describe(const agent::Request& request) {
  if (!reader_) return {};
  FileAddress place = space_.locate(request.runtime_address);
  runtime_ = place.file != nullptr ? place.file->runtime(place.address) : std::nullopt;
  if (!runtime_) return {};
  const std::string command_line = read_proc(pid_, "cmdline");
  const auto words = split(command_line, '\0');
  const LogPlan plan = plan_log(*runtime_,
                                {request.level,
                                 text_of(request.linked_flags),
                                 text_of(request.environment_flags),
                                 {words.begin(), words.end()}},
                                tree_.options.rts_flags, tree_.options.rts_events);
  if (!plan.why_not.empty())
    tree_.log.note(fmt::format("no RTS events from {}: {}", name(), plan.why_not));
  if (rts::find_layout(runtime_->parsed()) == nullptr) {
    tree_.log.note(
        fmt::format("no GC hook in {}: the layout of its records is known only for GHC 8.10 to "
                    "9.14, and this is {}",
                    name(), runtime_->version.empty() ? "an unknown version" : runtime_->version));
  }
  announced_edition_ = 0;
  announce();

  agent::Reply reply = sampling_reply();
  reply.capture_log = plan.capture;
  reply.keep_own_log = plan.user_wants_log;
  reply.allow_all_flags = plan.needs_all_flags;
  plan.added_flags.copy(reply.added_flags.data(), reply.added_flags.size() - 1);
  return reply;
}

void Tracee::apply_sampling() {
  if (!reader_) return;
  reader_->channel().sampling = tree_.sampling.on;
  for (const auto& [thread, event] : thread_events_) switch_perf_event(event, tree_.sampling.on);
  samples_.forget_cpu_times();
}

void Tracee::read(RtsStream::Reach reach) {
  if (!reader_) return;
  reader_->read_records(
      [&](agent::RecordKind kind, std::span<const u64> words) { on_record(kind, words); });
  stream_.read(*reader_, reach, *this);
  report_loss();
}

void Tracee::release_samples(std::optional<u64> stale_at_ns) {
  if (stale_at_ns) return samples_.release_stale(*stale_at_ns);
  samples_.release_all();
}

void Tracee::on_record(agent::RecordKind kind, std::span<const u64> words) {
  using agent::RecordKind;
  const SamplingPlan& sampling = tree_.sampling;
  const auto thread = static_cast<u32>(leading<u64>(words).value_or(0));
  if (const auto sample = leading<agent::SampleRecord>(words);
      sample && kind == RecordKind::sample) {
    const auto stack = words.subspan(sizeof(agent::SampleRecord) / sizeof(u64));
    samples_.add_from_agent(
        *sample, stack.first(std::min(stack.size(), rts::CallStack::most_frames)),
        sampling.event.is_clock() && !sampling.use_timers ? sampling.event.period : 0);
  } else if (const auto record = leading<agent::CollectionRecord>(words);
             record && kind == RecordKind::collection) {
    on_collection(*record);
  } else if (kind == RecordKind::thread_started &&
             std::filesystem::exists(fmt::format("/proc/{}/task/{}", pid_, thread))) {
    Fd event =
        open_signalling_event(sampling.event, static_cast<pid_t>(thread), agent::sample_signal);
    if (!event && errno != ESRCH && errno != ENOENT)
      tree_.log.note(
          fmt::format("a thread of {} is not sampled: {}", name(), std::strerror(errno)));
    if (event) switch_perf_event(thread_events_[thread] = std::move(event), sampling.on);
  } else if (kind == RecordKind::thread_ended) {
    thread_events_.erase(thread);
    samples_.forget_thread(thread);
  }
}

void Tracee::on_collection(const agent::CollectionRecord& record) {
  GcDetails details;
  const rts::RuntimeLayout* layout = rts::find_layout(runtime_of(runtime_));
  if (layout == nullptr) return;
  rts::read_gc_details(record.details, *layout, runtime_of(runtime_).is_threaded(), details);
  if (const u64 ended_ns = reader_->channel().log_ended_ns;
      ended_ns != 0 && record.time_ns > ended_ns)
    tree_.log.note(
        fmt::format("{} ended the RTS's log itself, so its later events are missing", name()));
  samples_.add_collection(record.time_ns - std::min(record.time_ns, details.elapsed_ns),
                          record.time_ns);
  if (tree_.log.file() == nullptr) return;
  tree_.log.write(record.time_ns, announce(), details);
  ++tree_.log.result.totals.collections;
}

void Tracee::report_loss() {
  agent::Channel& shared = reader_->channel();
  const Loss loss{shared.lost_samples.exchange(0), shared.lost_collections.exchange(0),
                  shared.lost_event_bytes.exchange(0) + stream_.take_lost_bytes() +
                      std::exchange(unwritable_bytes_, 0)};
  if (loss.samples + loss.collections + loss.event_bytes == 0) return;
  samples_.forget_cpu_times();
  tree_.log.write(now_ns(), announce(), loss);
  tree_.log.result.totals.samples_lost += loss.samples;
  tree_.log.result.totals.event_bytes_lost += loss.event_bytes;
}

u32 Tracee::announce() {
  LogSeries& log = tree_.log;
  if (number_ == 0) number_ = static_cast<u32>(++log.result.totals.processes);
  if (log.file() == nullptr || std::exchange(announced_edition_, log.edition()) == log.edition())
    return number_;
  const RuntimeInfo runtime = runtime_.value_or(RuntimeInfo{});
  const std::string shown = name();
  log.file()->writer().write(
      log.file()->start_ns(), {no_cap, number_},
      Process{static_cast<u32>(pid_), static_cast<u32>(parent_), std::string_view(shown),
              std::string_view(executable_), std::string_view(runtime.version),
              std::string_view(runtime.way)});
  declare_rts_events();
  definitions_.for_each([&](std::string_view bytes) { write_rts_event(restored(bytes)); });
  for (const auto& [thread, bytes] : labels_) write_rts_event(restored(bytes));
  return number_;
}

void Tracee::end(u64 time_ns, std::optional<int> status) {
  read(RtsStream::Reach::last_words);
  samples_.release_all();
  if (number_ == 0 && !(status && is_wanted())) return;
  const int how = status.value_or(0);
  tree_.log.write(time_ns, announce(),
                  ProcessExit{static_cast<u32>(pid_), status.has_value(),
                              static_cast<u8>(WIFEXITED(how) ? WEXITSTATUS(how) : 0),
                              static_cast<u8>(WIFSIGNALED(how) ? WTERMSIG(how) : 0)});
}

void Tracee::on_rts_header(const Header& header) {
  if (reader_) rts_origin_ns_ = reader_->channel().origin_ns;
  rts_header_ = header;
  declare_rts_events();
}

void Tracee::declare_rts_events() {
  LogFile* file = tree_.log.file();
  if (file == nullptr) return;
  file->declare(rts_header_);
  file_has_own_sizes_ = std::ranges::all_of(rts_header_.types, [&](const EventType& type) {
    return file->writer().size_of(type.id) == type.size;
  });
}

std::size_t Tracee::take_rts_events(const EventLayout& layout, std::string_view bytes, u16 cap) {
  LogSeries& log = tree_.log;
  if (log.file() == nullptr || log.shift_from(rts_origin_ns_) != 0 ||
      announced_edition_ != log.edition() || !file_has_own_sizes_ ||
      log.numbers.cap(number_, cap) != cap)
    return 0;
  const UnchangedEvents run = unchanged_events(layout, bytes, number_, log.numbers);
  log.file()->writer().copy(run.events, {cap, number_});
  log.result.totals.rts_events += run.count;
  log.result.totals.compiler_passes += run.compiler_passes;
  return run.events.bytes.size();
}

void Tracee::on_rts_event(const RawEvent& event) {
  // A program that is told to log its environment does so in its own log only.
  if (event.kind == kind_of<ProgramEnv>) return;
  if (tree_.log.file() != nullptr) {
    announce();
    write_rts_event(event);
    RecordTotals& totals = tree_.log.result.totals;
    ++totals.rts_events;
    if (starts_compiler_pass(event)) ++totals.compiler_passes;
  }
  remember(event);
}

void Tracee::write_rts_event(const RawEvent& event) {
  LogSeries& log = tree_.log;
  if (!log.numbers.write(event, {number_, log.shift_from(rts_origin_ns_)}, log.file()->writer())) {
    unwritable_bytes_ += event_prefix + event.payload.size();
  }
}

void Tracee::remember(const RawEvent& event) {
  if (event.kind == kind_of<StopThread> && !labels_.empty()) {
    const auto stopped = decode<StopThread>(event.payload);
    if (stopped && stopped->status == stop::finished) labels_.erase(stopped->thread);
  } else if (event.kind == kind_of<ThreadLabel>) {
    labels_[WireReader(event.payload).get<u32>()] = stored(event);
  } else if (event_infos[event.kind].definition) {
    definitions_.append(stored(event));
    if (event.kind == kind_of<Ipe>) keep_provenance(event);
  }
}

void Tracee::keep_provenance(const RawEvent& event) {
  auto ipe = decode<Ipe>(event.payload);
  if (!ipe) return;
  const FileAddress code = space_.locate(
      ipe->info_table + rts::candidate_layouts(runtime_of(runtime_)).front().info_table_size);
  if (code.file == nullptr) return;
  if (code.file->provenance_from == 0) code.file->provenance_from = number_;
  if (code.file->provenance_from != number_) return;
  ipe->info_table = code.address;
  std::string payload;
  encode(*ipe, payload);
  code.file->provenance.append(payload);
}

}  // namespace evtool
