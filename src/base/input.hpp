// A named input that can be read once as a stream or, after `make_seekable`, any number of times.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/fd.hpp"
#include "evtool/stream.hpp"

namespace evtool {

class Input {
 public:
  // Told the bytes read so far in this pass, and their total if it is known.
  using Progress = std::function<void(std::uint64_t, std::optional<std::uint64_t>)>;

  // `name` is as for open_source.
  explicit Input(const std::string& name, Progress progress = {});
  // A temporary file that stands for `name`.
  Input(std::string name, Fd file, std::uint64_t size);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return fd_->get(); }
  // Whether opening its name again gives the same bytes.
  [[nodiscard]] bool can_reopen() const { return can_reopen_; }
  [[nodiscard]] const Progress& progress() const { return progress_; }
  void report_progress(std::uint64_t done) const;

  // Up to 64 KiB from the start, uncompressed. A later `stream` still yields them.
  const std::string& head();

  // The uncompressed bytes from the start. The source shares this input's descriptor.
  std::unique_ptr<ByteSource> stream();
  // The same, but at the end of a file it waits for more. `idle` runs before each wait.
  std::unique_ptr<ByteSource> follow(std::function<void()> idle);

  // Spools a pipe, socket or compressed file to a temporary file. Throws if the input is
  // larger than `limit`.
  void make_seekable(std::uint64_t limit = UINT64_MAX);
  // Whether it is seekable already, as an uncompressed file is. The next three need that.
  [[nodiscard]] bool is_plain_file() const { return seekable_; }
  [[nodiscard]] std::uint64_t size() const { return size_.value_or(0); }
  std::unique_ptr<ByteSource> stream_from(std::uint64_t offset);
  // Throws if the bytes are no longer there. Any thread may call it.
  void read_at(std::span<char> buffer, std::uint64_t offset) const;

 private:
  std::unique_ptr<ByteSource> open(std::uint64_t offset, std::function<void()> idle);

  std::string name_;
  Progress progress_;
  std::shared_ptr<Fd> fd_;
  std::optional<std::uint64_t> size_;  // Of a regular file.
  std::optional<std::string> fault_;   // Of the stream that was spooled.
  std::optional<std::string> head_;
  std::unique_ptr<ByteSource> after_head_;  // Only for what cannot be read twice.
  bool seekable_ = false;
  bool can_reopen_ = false;
};

}  // namespace evtool
