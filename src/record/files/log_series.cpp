#include "record/files/log_series.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"

namespace evtool::record {

LogSeries::LogSeries(const RecordOptions& options)
    : options_(options), earlier_output_(target::stamp_of(options.output)) {
  struct stat status {};
  if (options.output == "-" || options.output == "/dev/stdout" ||
      (stat(options.output.c_str(), &status) == 0 && !S_ISREG(status.st_mode) &&
       options.output != "/dev/null")) {
    throw Error("cannot record to " + options.output + ": the log must be a regular file");
  }
  file_ = std::make_unique<LogFile>(options.output);
}

void LogSeries::start(u64 origin_ns) {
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

void LogSeries::close(bool is_last) {
  if (!file_) return;
  file_->finish(options_.debug_dirs);
  std::string name = options_.output;
  const auto now_there = target::stamp_of(name);
  if (!is_last || std::ranges::count(result.files, name) != 0) {
    name = numbered_name();
  } else if (now_there && now_there != earlier_output_) {
    name = with_infix("evtool");
    note(fmt::format("the program wrote {} itself, so the recording is {}",
                     shell_word(options_.output), shell_word(name)));
  }
  if (name == options_.output) {
    file_->file().commit();
  } else {
    file_->file().commit_as(name);
  }
  result.totals.bytes += file_->file().size();
  result.files.push_back(name);
  file_.reset();
  // The file that follows a rotation counts too.
  while (options_.keep_files && result.files.size() + (is_last ? 0 : 1) > *options_.keep_files) {
    if (target::stamp_of(result.files.front())) unlink(result.files.front().c_str());
    result.files.erase(result.files.begin());
  }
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

void LogSeries::note(const std::string& text) {
  if (std::ranges::count(result.notes, text) == 0) result.notes.push_back(text);
}

}  // namespace evtool::record
