#include "record/control/control.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/socket.hpp"
#include "base/text.hpp"

namespace evtool::record {
namespace {

std::string default_folder() {
  constexpr std::size_t longest = 70;  // A socket's whole path has at most 107 bytes.
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder == '/' && std::string_view(folder).size() <= longest ? folder
                                                                                           : "/tmp";
}

std::string default_prefix() { return fmt::format("evtool-{}-", geteuid()); }

std::string read_until(const Fd& socket, std::optional<char> last) {
  constexpr std::size_t longest = 64 << 10;
  std::string bytes;
  std::array<char, 1024> buffer{};
  while (bytes.size() < longest && (bytes.empty() || bytes.back() != last)) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(socket.get(), buffer.data(), buffer.size()));
    if (got <= 0) break;
    bytes.append(buffer.data(), static_cast<std::size_t>(got));
  }
  return bytes;
}

}  // namespace

bool is_own_listener(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0 || !S_ISSOCK(status.st_mode) || status.st_uid != geteuid())
    return false;
  if (try_connect_unix(path)) return true;
  if (errno == ECONNREFUSED) unlink(path.c_str());
  return false;
}

std::string own_socket_path(const std::string& ending) {
  return fmt::format("{}/{}{}", default_folder(), default_prefix(), ending);
}

ControlServer::ControlServer(const std::string& path)
    : path_(path.empty() ? default_socket_of(getpid()) : path) {
  if (is_own_listener(path_)) throw Error(path_ + ": something else is listening there");
  listener_ = listen_unix(path_);
}

ControlServer::~ControlServer() { unlink(path_.c_str()); }

void ControlServer::serve(const std::function<ControlReply(std::string_view)>& handle) {
  while (const auto peer = accept_peer(listener_)) {
    if (peer->user != geteuid()) continue;
    const std::string request = read_until(peer->socket, '\n');
    if (request.empty()) continue;
    std::string bytes;
    for (const auto& [name, value] : handle(trim(request)))
      bytes.append(name).append(1, '\0').append(value).append(1, '\0');
    send(peer->socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
}

ControlReply send_control(const std::string& path, std::string_view request) {
  const Fd socket = try_connect_unix(path);
  if (!socket) throw_errno("cannot reach a recording at " + path);
  const std::string line = std::string(request) + '\n';
  send(socket.get(), line.data(), line.size(), MSG_NOSIGNAL);
  const std::string bytes = read_until(socket, std::nullopt);
  const auto parts = split(bytes, '\0');
  ControlReply reply;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) reply.emplace(parts[i], parts[i + 1]);
  if (reply.empty()) throw Error(path + ": the recording ended before it answered");
  if (reply.contains("error")) throw Error(reply["error"]);
  return reply;
}

std::vector<std::string> find_recordings() {
  std::vector<std::string> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(default_folder(), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(default_prefix()) && name.ends_with(".sock") &&
        is_own_listener(entry.path()))
      found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace evtool::record
