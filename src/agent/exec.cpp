// Takes the agent out of the LD_PRELOAD of a program that could not load it: one in a chroot or a
// sandbox that hides the agent's file, or one for another processor.
#include <alloca.h>
#include <dlfcn.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstdarg>

#include "agent/link.hpp"
#include "agent/loadable.hpp"
#include "agent/signals.hpp"

namespace evtool::agent {
namespace {

constexpr std::string_view preload_prefix = "LD_PRELOAD=";
const char* own_path = nullptr;

__attribute__((constructor)) void find_own_path() {
  Dl_info found{};
  if (dladdr(static_cast<const void*>(&own_path), &found) != 0) own_path = found.dli_fname;
}

// Where the agent stands in an environment: the entry, and its name's place in that.
struct Mention {
  std::size_t entry = 0;
  char* name = nullptr;
};

Mention find_mention(char* const* environment) {
  for (std::size_t i = 0;
       own_path != nullptr && environment != nullptr && environment[i] != nullptr; ++i) {
    if (std::strncmp(environment[i], preload_prefix.data(), preload_prefix.size()) == 0)
      return {i, std::strstr(environment[i], own_path)};
  }
  return {};
}

void remove_own_name(char* name) {
  const char* rest = name + std::strlen(own_path);
  if (*rest == ':') ++rest;
  std::memmove(name, rest, std::strlen(rest) + 1);
}

bool is_own_file_hidden() { return access(own_path, R_OK) != 0; }

// Returns whether the program is for another processor.
bool prepare_exec(int program) {
  if (is_for_another_processor(program)) return true;
  if (is_static_program(program)) announce_static_program(program);
  return false;
}

struct Program {
  const char* name;
  bool is_searched_for;

  [[nodiscard]] const char* folders() const {
    const char* path = libc().getenv("PATH");
    return !is_searched_for ? nullptr : path != nullptr ? path : "/bin:/usr/bin";
  }
  [[nodiscard]] bool is_foreign() const { return is_for_another_processor(name, folders()); }

  // Opening the file could take a descriptor number that another thread counts on. So it is done in
  // a short thread that has descriptors of its own. A child process would not do, as the first one
  // after `unshare` becomes the init of the new pid namespace.
  [[nodiscard]] bool is_foreign_checked_in_thread() const {
    constexpr std::size_t stack_size = 64 << 10;
    void* stack = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) return false;
    struct Question {
      const Program& program;
      bool answer;
    } question{*this, false};
    const auto ask = [](void* asked) {
      static_cast<Question*>(asked)->answer = static_cast<Question*>(asked)->program.is_foreign();
      return 0;
    };
    const uint64_t all_signals = ~uint64_t{0};
    uint64_t mask = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &mask, sizeof mask);
    clone(ask, static_cast<char*>(stack) + stack_size,
          CLONE_VM | CLONE_VFORK | CLONE_THREAD | CLONE_SIGHAND, &question);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
    munmap(stack, stack_size);
    return question.answer;
  }
};

// Calls `start` with `environment`, or with a copy that lacks the agent. The copy is on the stack,
// as a child of vfork may not allocate.
int start_with(char* const* environment, auto is_foreign, auto start) {
  const Mention mention = find_mention(environment);
  bool must_leave_out = false;
  if (mention.name != nullptr) {
    const SavedErrno saved;
    must_leave_out = is_own_file_hidden() || is_foreign();
  }
  if (must_leave_out) {
    std::size_t count = 0;
    while (environment[count] != nullptr) ++count;
    auto** copy = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
    std::copy_n(environment, count + 1, copy);
    const char* entry = environment[mention.entry];
    const std::size_t size = std::strlen(entry) + 1;
    copy[mention.entry] = static_cast<char*>(std::memcpy(alloca(size), entry, size));
    remove_own_name(copy[mention.entry] + (mention.name - entry));
    environment = copy;
  }
  const TrueMask inherited;
  return start(environment);
}

int execute(Program program, char* const* arguments, char* const* environment) {
  return start_with(
      environment,
      [&] {
        const int file = open_program(program.name, program.folders());
        const bool is_foreign = file >= 0 && prepare_exec(file);
        if (file >= 0) close(file);
        return is_foreign;
      },
      [&](char* const* passed) {
        return (program.is_searched_for ? libc().execvpe : libc().execve)(program.name, arguments,
                                                                          passed);
      });
}

// For the functions that take their arguments one by one, and perhaps then an environment.
int execute_list(Program program, const char* first, va_list rest, bool has_environment) {
  va_list counted;
  va_copy(counted, rest);
  std::size_t count = 0;
  for (const char* next = first; next != nullptr; next = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i <= count; ++i) arguments[i] = va_arg(rest, char*);
  return execute(program, arguments, has_environment ? va_arg(rest, char**) : environ);
}

int spawn(Program program, pid_t* pid, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  return start_with(
      environment, [&] { return program.is_foreign_checked_in_thread(); },
      [&](char* const* passed) {
        return (program.is_searched_for ? libc().posix_spawnp : libc().posix_spawn)(
            pid, program.name, actions, attributes, arguments, passed);
      });
}

// system and popen take no environment, so the process's own has to change.
void prepare_for_shell() {
  const SavedErrno saved;
  const Mention mention = find_mention(environ);
  if (mention.name != nullptr && is_own_file_hidden()) remove_own_name(mention.name);
}

}  // namespace
}  // namespace evtool::agent

using namespace evtool::agent;

// libc's variants call each other directly, so each has to be replaced.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names.
EVTOOL_EXPORT int execve(const char* path, char* const* arguments,
                         char* const* environment) noexcept {
  return execute({path, false}, arguments, environment);
}

EVTOOL_EXPORT int execv(const char* path, char* const* arguments) noexcept {
  return execute({path, false}, arguments, environ);
}

EVTOOL_EXPORT int execvpe(const char* name, char* const* arguments,
                          char* const* environment) noexcept {
  return execute({name, true}, arguments, environment);
}

EVTOOL_EXPORT int execvp(const char* name, char* const* arguments) noexcept {
  return execute({name, true}, arguments, environ);
}

EVTOOL_EXPORT int fexecve(int program, char* const* arguments, char* const* environment) noexcept {
  return start_with(
      environment, [&] { return prepare_exec(program); },
      [&](char* const* passed) { return libc().fexecve(program, arguments, passed); });
}

EVTOOL_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = execute_list({path, false}, first, rest, false);
  va_end(rest);
  return result;
}

EVTOOL_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = execute_list({path, false}, first, rest, true);
  va_end(rest);
  return result;
}

EVTOOL_EXPORT int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = execute_list({name, true}, first, rest, false);
  va_end(rest);
  return result;
}

EVTOOL_EXPORT int posix_spawn(pid_t* pid, const char* path,
                              const posix_spawn_file_actions_t* actions,
                              const posix_spawnattr_t* attributes, char* const* arguments,
                              char* const* environment) {
  return spawn({path, false}, pid, actions, attributes, arguments, environment);
}

EVTOOL_EXPORT int posix_spawnp(pid_t* pid, const char* name,
                               const posix_spawn_file_actions_t* actions,
                               const posix_spawnattr_t* attributes, char* const* arguments,
                               char* const* environment) {
  return spawn({name, true}, pid, actions, attributes, arguments, environment);
}

EVTOOL_EXPORT int system(const char* command) {
  prepare_for_shell();
  return libc().system(command);
}

EVTOOL_EXPORT FILE* popen(const char* command, const char* mode) {
  prepare_for_shell();
  return libc().popen(command, mode);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
