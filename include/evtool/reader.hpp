// Frames a log's events in file order, in constant memory. Damage is noted and stepped over.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "evtool/header.hpp"
#include "evtool/raw_event.hpp"
#include "evtool/stream.hpp"

namespace evtool {

struct Problem {
  u64 offset = 0;
  std::string message;
  bool operator==(const Problem&) const = default;
};

// Everything that stands between what was read and what was written.
struct Diagnostics {
  static constexpr std::size_t most_listed = 1000;
  std::vector<Problem> problems;
  u64 problem_count = 0;  // Includes those not listed.
  u64 bytes_lost = 0;

  void add(u64 offset, std::string message) {
    if (++problem_count <= most_listed) problems.push_back({offset, std::move(message)});
  }
  [[nodiscard]] bool complete() const { return problem_count == 0; }
};

class Framer;

class Reader {
 public:
  // Reads the header. Throws Error if there is no sound one.
  explicit Reader(std::unique_ptr<ByteSource> source);
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader();

  // False at the end. Block markers are framing and are not returned.
  bool next(RawEvent& event);

  // The header in force: a restarted stream brings a new one.
  [[nodiscard]] const Header& header() const;
  [[nodiscard]] const Diagnostics& diagnostics() const;

 private:
  std::unique_ptr<Framer> framer_;
};

}  // namespace evtool
