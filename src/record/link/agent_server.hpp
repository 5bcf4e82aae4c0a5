// Where the agents of a tree call in, and the environment that loads them.
#pragma once

#include <functional>
#include <map>

#include "agent/protocol.hpp"
#include "base/fd.hpp"

namespace evtool::record {

class AgentServer {
 public:
  explicit AgentServer(const std::string& agent_path);

  [[nodiscard]] int descriptor() const { return listener_.get(); }
  [[nodiscard]] std::map<std::string, std::string> variables(bool use_timers) const;

  // `handle` may fill in a descriptor to pass along with its reply.
  void serve(const std::function<agent::Reply(const agent::Request&, Fd&)>& handle);

 private:
  std::string name_;
  Fd listener_;
  Fd library_;
  std::string preload_path_;
};

}  // namespace evtool::record
