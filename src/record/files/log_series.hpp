// The files of a recording, their names and their common clock. Between files, or after a failed
// write, there is no open file and what arrives is dropped.
#pragma once

#include <deque>
#include <future>

#include "eventlog/renumberer.hpp"
#include "record/files/log_file.hpp"
#include "record/options.hpp"

namespace evtool::record {

class LogSeries {
 public:
  // Creates the first file, so that a bad path fails before anything runs.
  explicit LogSeries(const RecordOptions& options);

  // It gets each finished file, and must call `release` for it once it may be deleted.
  std::function<void(const std::string&)> on_finished;
  void release(const std::string& file);

  [[nodiscard]] bool started() const { return origin_ns_.has_value(); }
  // Sets time 0, as a reading of CLOCK_MONOTONIC, unless it is set already.
  void start_once(u64 origin_ns);
  [[nodiscard]] u64 log_time(u64 monotonic_ns) const {
    return monotonic_ns - std::min(monotonic_ns, origin_ns_.value_or(0));
  }
  [[nodiscard]] std::int64_t shift_from(u64 origin_ns) const {
    return static_cast<std::int64_t>(origin_ns - origin_ns_.value_or(0));
  }

  LogFile* file() { return file_.get(); }
  // Counts the files that have been opened, from 1.
  [[nodiscard]] u32 file_number() const { return file_number_; }

  template <class E>
  void write(u64 monotonic_ns, u32 process, const E& event) {
    if (file_) file_->writer().write(log_time(monotonic_ns), {no_cap, process}, event);
  }

  // For samples that belong to no known process.
  void write_loss(u64 monotonic_ns, u64 samples);
  // The numbers of a process that has ended are used again in the next file, or sooner if few are
  // left.
  void release_numbers(u32 process);

  // Begins to name the open file's frames, on another thread, as that can take seconds. The last
  // file takes the name that the user gave; earlier ones are numbered. `write_last` runs once the
  // frames are named, for an event that tells what that cost.
  void begin_closing(bool is_last, std::function<void(Writer&)> write_last);
  // Gives the closed file its name if it is ready, or when it is. Returns whether none is left.
  bool settle(bool waits);
  void close(bool is_last) {
    begin_closing(is_last, [](Writer& /*writer*/) {});
    settle(true);
  }
  void open_next(u64 monotonic_ns);
  // Gives up on the open file, leaving what was written.
  void abandon(const std::string& reason);

  void note(const std::string& text) { add_note({text, false}); }
  // Of the log as a whole. The other notes are limited in number, and must not crowd it out.
  void warn_of_log(const std::string& text) { result.notes.push_back({text, true}); }
  void warn(const std::string& text) { add_note({text, true}); }

  Renumberer numbers;
  RecordResult result;

 private:
  struct Closing {
    std::unique_ptr<LogFile> file;
    bool is_last;
    std::function<void(Writer&)> write_last;
    std::future<void> naming;  // After the file, so that it ends first.
  };

  void commit(Closing& closing);
  void write_opening();
  void add_note(const Note& note);
  void release_ended();
  std::string choose_name(bool is_last);
  std::string numbered_name();
  [[nodiscard]] std::string with_infix(const std::string& infix) const;

  const RecordOptions& options_;
  std::unique_ptr<LogFile> file_;
  std::optional<Closing> closing_;
  std::optional<u64> origin_ns_;
  // What stood under these names as the recording began. Only that may be replaced.
  target::FileStamp earlier_output_;
  target::FileStamp earlier_alternative_;
  bool has_used_name_ = false;
  bool has_ended_ = false;
  std::deque<std::string> kept_files_;  // Only with --keep.
  std::vector<u32> ended_processes_;
  u32 file_number_ = 1;
  u32 next_number_ = 1;
};

}  // namespace evtool::record
