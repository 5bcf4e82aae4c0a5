// An open log, and what the user asked to see of it. `select` turns that into a LogView, which is
// what an analysis scans.
#pragma once

#include <memory>
#include <string>

#include "base/input.hpp"
#include "evtool/fields.hpp"

namespace evtool::query {

class Survey;

// As the user typed it; empty for no choice.
struct Selection {
  std::string from;
  std::string to;
  std::string process;
};

class Log {
 public:
  Log(Input input, Selection selection)
      : input_(std::move(input)), selection_(std::move(selection)) {}

  [[nodiscard]] const std::string& name() const { return input_.name(); }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] Input& input() { return input_; }

  // A pipe or a compressed file can be scanned only once, unless this is called first.
  void keep() { input_.make_seekable(); }
  // Describes all its processes. The first call takes a scan.
  const Survey& survey();
  // Whether the header is that of a recording or a merged log.
  bool may_have_processes();

 private:
  Input input_;
  Selection selection_;
  std::shared_ptr<const Survey> survey_;
};

}  // namespace evtool::query
