// Where a log's bytes come from and go to.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace evtool {

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Waits for at least one byte. Returns 0 at the end.
  virtual std::size_t read(std::span<char> buffer) = 0;
  [[nodiscard]] virtual std::string name() const = 0;
  // Why the stream ended early, if a layer below the log (such as gzip) is damaged.
  [[nodiscard]] virtual std::optional<std::string> fault() const { return std::nullopt; }
  // Tells a source that waits for a file to grow whether the log may end here.
  virtual void allow_end(bool /*allowed*/) {}
};

class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual void write(std::string_view bytes) = 0;
};

// Opens a file, a FIFO, `-` (stdin), `unix:PATH` or `tcp:HOST:PORT`. gzip and zstd are undone.
std::unique_ptr<ByteSource> open_source(const std::string& name);

// Reads from `bytes`, which must outlive the source.
std::unique_ptr<ByteSource> memory_source(std::string_view bytes);

class StringSink final : public ByteSink {
 public:
  void write(std::string_view more) override { bytes += more; }
  std::string bytes;
};

}  // namespace evtool
