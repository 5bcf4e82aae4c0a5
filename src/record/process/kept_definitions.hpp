// The definitions of one runtime that are in force. A later file repeats them, to stand alone.
#pragma once

#include <map>

#include "base/spool.hpp"
#include "evtool/raw_event.hpp"

namespace evtool::record {

class KeptDefinitions {
 public:
  // Takes every event of the runtime, and keeps a copy of those that it needs.
  void observe(const RawEvent& event);
  void for_each(const std::function<void(const RawEvent&)>& visit) const;

 private:
  Spool of_process_;
  std::map<u32, std::string> of_threads_;
};

}  // namespace evtool::record
