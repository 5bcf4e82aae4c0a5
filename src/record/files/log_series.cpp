#include "record/files/log_series.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"

namespace evtool::record {
namespace {

// Keeps two recordings from choosing one name at the same moment. Someone else may hold the lock
// for good, as `flock . evtool record` does, so the wait is short.
Fd lock_folder_of(const std::string& path) {
  const std::string folder = path.substr(0, path.size() - base_name(path).size()) + ".";
  Fd lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (int tries = 0;
       tries < 200 && flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++tries)
    usleep(1000);
  return lock;
}

}  // namespace

LogSeries::LogSeries(const RecordOptions& options)
    : options_(options),
      earlier_output_(target::stamp_of(options.output)),
      earlier_alternative_(target::stamp_of(with_infix("evtool"))) {
  struct stat status {};
  if (options.output == "-" || options.output == "/dev/stdout" ||
      (stat(options.output.c_str(), &status) == 0 && !S_ISREG(status.st_mode) &&
       options.output != "/dev/null")) {
    throw Error("cannot record to " + options.output + ": the log must be a regular file");
  }
  file_ = std::make_unique<LogFile>(options.output);
}

void LogSeries::start_once(u64 origin_ns) {
  if (origin_ns_) return;
  origin_ns_ = origin_ns;
  write_opening();
}

void LogSeries::write_opening() {
  Recording recording{
      recording_format, EVTOOL_VERSION, boot_unix_ns() + origin_ns_.value_or(0), {}};
  std::size_t room = 32 << 10;  // An event holds at most 64 KiB.
  for (const std::string& word : options_.command) {
    if (word.size() >= room) break;
    room -= word.size() + 1;
    recording.command.emplace_back(std::string_view(word));
  }
  if (!file_) return;
  file_->writer().write(file_->start_ns(), {}, recording);
  if (file_number_ > 1) file_->writer().write(file_->start_ns(), {}, Excerpt{});
}

std::string LogSeries::with_infix(const std::string& infix) const {
  std::string_view stem = options_.output;
  const bool has_extension = strip_suffix(stem, ".eventlog");
  return fmt::format("{}.{}{}", stem, infix, has_extension ? ".eventlog" : "");
}

std::string LogSeries::numbered_name() {
  std::string name;
  do {
    name = with_infix(std::to_string(next_number_++));
  } while (access(name.c_str(), F_OK) == 0);
  return name;
}

std::string LogSeries::choose_name(bool is_last) {
  if (!is_last || has_used_name_) return numbered_name();
  has_used_name_ = true;
  const auto is_free = [](const std::string& name, const target::FileStamp& earlier) {
    const target::FileStamp now = target::stamp_of(name);
    return !now || now == earlier;
  };
  if (is_free(options_.output, earlier_output_)) return options_.output;
  std::string name = with_infix("evtool");
  if (!is_free(name, earlier_alternative_)) name = numbered_name();
  warn_of_log(
      fmt::format("the program or another recording wrote {} meanwhile, so this recording is {}",
                  shell_word(options_.output), shell_word(name)));
  return name;
}

void LogSeries::begin_closing(bool is_last, std::function<void(Writer&)> write_last) {
  settle(true);
  if (!file_) return;
  const std::function<void()> name_frames = file_->prepare_naming(options_.debug_dirs);
  if (!is_last) file_->file().step_aside();
  std::future<void> naming =
      std::async(is_last ? std::launch::deferred : std::launch::async, name_frames);
  closing_ = {std::move(file_), is_last, std::move(write_last), std::move(naming)};
  release_ended();
}

bool LogSeries::settle(bool waits) {
  if (!closing_) return true;
  if (!waits && closing_->naming.wait_for(std::chrono::seconds(0)) == std::future_status::timeout)
    return false;
  Closing closing = std::move(*closing_);
  closing_.reset();
  try {
    commit(closing);
  } catch (const std::exception& error) {
    throw Error(fmt::format("{}; what was captured is in {}", error.what(),
                            shell_word(closing.file->file().keep_partial())));
  }
  if (on_finished) {
    on_finished(result.last_file);
  } else {
    release(result.last_file);
  }
  return true;
}

void LogSeries::commit(Closing& closing) {
  LogFile& file = *closing.file;
  closing.naming.get();
  for (const std::string& warning : file.naming_warnings) warn(warning);
  closing.write_last(file.writer());
  file.writer().finish();
  const Fd lock = lock_folder_of(options_.output);
  result.last_file = choose_name(closing.is_last);
  if (result.last_file == options_.output) {
    file.file().commit();
  } else {
    file.file().commit_as(result.last_file);
  }
  result.totals.bytes += file.file().size();
  ++result.totals.files;
  has_ended_ = closing.is_last;
}

void LogSeries::release(const std::string& file) {
  if (!options_.keep_files) return;
  kept_files_.push_back(file);
  // The file that follows a rotation counts too.
  for (; kept_files_.size() + (has_ended_ ? 0 : 1) > *options_.keep_files;
       kept_files_.pop_front()) {
    if (target::stamp_of(kept_files_.front())) unlink(kept_files_.front().c_str());
    --result.totals.files;
  }
}

void LogSeries::write_loss(u64 monotonic_ns, u64 samples) {
  write(monotonic_ns, 0, Loss{samples, 0, 0});
  result.totals.samples_lost += samples;
}

void LogSeries::release_numbers(u32 process) {
  ended_processes_.push_back(process);
  if (!file_ || numbers.is_short_of_numbers()) release_ended();
}

void LogSeries::release_ended() {
  for (const u32 process : ended_processes_) numbers.release(process);
  ended_processes_.clear();
}

void LogSeries::open_next(u64 monotonic_ns) {
  file_ = std::make_unique<LogFile>(options_.output);
  file_->set_start(log_time(monotonic_ns));
  ++file_number_;
  write_opening();
}

void LogSeries::abandon(const std::string& reason) {
  result.failure = reason;
  if (file_)
    *result.failure += "; what was captured is in " + shell_word(file_->file().keep_partial());
  file_.reset();
}

void LogSeries::add_note(const Note& note) {
  constexpr std::size_t most_of_a_kind = 20;
  std::size_t of_its_kind = 0;
  for (const Note& known : result.notes) {
    if (known.text == note.text) return;
    of_its_kind += known.is_warning == note.is_warning ? 1 : 0;
  }
  if (of_its_kind < most_of_a_kind) result.notes.push_back(note);
  if (of_its_kind == most_of_a_kind)
    result.notes.push_back({"further notes are left out", note.is_warning});
}

}  // namespace evtool::record
