// A trace's plain slices, of which a log has millions. They are gathered on one core and turned
// into text on another.
#pragma once

#include <vector>

#include "base/digits.hpp"
#include "base/escape.hpp"
#include "model/interval.hpp"

namespace evtool::output {

// Needs 48 bytes of room.
inline char* write_microseconds(char* at, std::uint64_t ns) {
  at = write_decimal(at, ns / 1000);
  *at = '.';
  return digits::store(at + 1, digits::spread(static_cast<std::uint32_t>(ns % 1000)) >> 40, 3);
}

class SliceBatch {
 public:
  // `opening` is the event's text up to its name, with a comma first. It must outlive the batch.
  void add(const std::string& opening, std::string_view name, model::Interval time) {
    names_.put(name);
    slices_.push_back({&opening, name.size(), time});
  }
  [[nodiscard]] bool is_full() const { return slices_.size() == 4096 || names_.size() > 1 << 18; }

  // Leaves the batch empty.
  [[gnu::flatten]] void run() {
    text.truncate(0);
    std::string_view names = names_.view();
    for (const Slice& slice : slices_) {
      text.put(*slice.opening);
      put_json_string(text, names.substr(0, slice.name_size));
      names.remove_prefix(slice.name_size);
      text.put(",\"ts\":");
      text.extend_to(write_microseconds(text.room(48), slice.time.start_ns));
      text.put(",\"dur\":");
      text.extend_to(write_microseconds(text.room(48), slice.time.length()));
      text.put(R"(,"args":{}})");
    }
    slices_.clear();
    names_.truncate(0);
  }

  Buffer text;

 private:
  struct Slice {
    const std::string* opening;
    std::size_t name_size;
    model::Interval time;
  };

  std::vector<Slice> slices_;
  Buffer names_;
};

}  // namespace evtool::output
