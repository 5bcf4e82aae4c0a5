#include "record/link/agent_server.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "base/socket.hpp"

namespace evtool::record {
namespace {

void send_reply(const Fd& socket, agent::Reply reply, const Fd& passed) {
  iovec data{&reply, sizeof reply};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  if (passed) {
    const int fd = passed.get();
    const cmsghdr header{CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(control.data(), &header, sizeof header);
    std::memcpy(control.data() + CMSG_LEN(0), &fd, sizeof fd);
    message.msg_control = control.data();
    message.msg_controllen = control.size();
  }
  sendmsg(socket.get(), &message, MSG_NOSIGNAL);
}

}  // namespace

AgentServer::AgentServer(const std::string& agent_path)
    : name_(fmt::format("evtool-{}-{:08x}", getpid(), std::random_device()())),
      listener_(listen_unix('\0' + name_)),
      library_(open(agent_path.c_str(), O_RDONLY | O_CLOEXEC)),
      preload_path_(agent_path) {
  if (!library_) throw_errno("cannot open evtool's agent " + agent_path);
  // The loader splits LD_PRELOAD at these, and has no quoting.
  if (agent_path.find_first_of(" :$") != std::string::npos)
    preload_path_ = fmt::format("/proc/{}/fd/{}", getpid(), library_.get());
}

std::map<std::string, std::string> AgentServer::variables(bool use_timers) const {
  const char* users = std::getenv("LD_PRELOAD");
  std::map<std::string, std::string> variables{
      {agent::socket_variable, name_},
      {"LD_PRELOAD",
       users != nullptr && *users != '\0' ? preload_path_ + ":" + users : preload_path_}};
  if (use_timers) variables[agent::timers_variable] = "1";
  return variables;
}

void AgentServer::serve(const std::function<agent::Reply(const agent::Request&, Fd&)>& handle) {
  while (const auto peer = accept_peer(listener_)) {
    agent::Request request;
    // A connection with no request is only meant to wake us.
    if (TEMP_FAILURE_RETRY(recv(peer->socket.get(), &request, sizeof request, MSG_WAITALL)) !=
        sizeof request)
      continue;
    // In another pid namespace its thread ids would mean nothing here.
    const bool usable = request.version == agent::protocol_version && request.pid == peer->pid;
    Fd passed;
    const agent::Reply reply = usable ? handle(request, passed) : agent::Reply{};
    send_reply(peer->socket, reply, passed);
  }
}

}  // namespace evtool::record
