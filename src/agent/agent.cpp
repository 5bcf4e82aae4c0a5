// The library that `evtool record` preloads into every process of a tree.
//
// It stays idle until a GHC runtime reads GHCRTS. At that point the runtime's configuration is set
// but not yet used, so the agent can ask the recorder what to do and add its hooks and flags.
#include <pthread.h>
#include <sys/auxv.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "agent/event_capture.hpp"
#include "agent/link.hpp"
#include "agent/own_memory.hpp"
#include "agent/sampler.hpp"

namespace evtool::agent {
namespace {

uint64_t loaded_ns = 0;
std::atomic<bool> runtime_seen{false};
std::size_t details_size = 0;
void (*programs_gc_hook)(const void*) = nullptr;
std::array<char, 2 * longest_flags + 1> combined_flags;

void on_gc_done(const void* details) {
  if (channel() != nullptr && !channel()->closed) {
    CollectionRecord record{read_clock(CLOCK_MONOTONIC), {}};
    std::memcpy(record.details.data(), details, details_size);
    if (!push_record(RecordKind::collection, &record, sizeof record)) ++channel()->lost_collections;
  }
  if (programs_gc_hook != nullptr) programs_gc_hook(details);
}

void after_fork_in_child() {
  const int saved_errno = errno;
  const bool was_recorded = channel() != nullptr && !channel()->closed;
  forget_sampling();
  leave_parents_channel();
  Request request{.kind = RequestKind::attach_after_fork};
  Reply plan;
  if (was_recorded && ask(request, plan)) start_sampling(plan);
  restart_capture();
  if (runtime_seen) expect_ticker();
  errno = saved_errno;
}

bool attach(uint64_t origin_ns) {
  if (channel() != nullptr) return true;
  Request request{.origin_ns = origin_ns};
  Reply plan;
  if (!ask(request, plan)) return false;
  pthread_atfork(nullptr, nullptr, after_fork_in_child);
  start_sampling(plan);
  return true;
}

bool copy_flags(const char* text, Flags& flags) {
  return std::snprintf(flags.data(), flags.size(), "%s", text != nullptr ? text : "") <
         static_cast<int>(flags.size());
}

// Returns the flags that the RTS is to see.
char* hook_runtime(uint64_t caller, char* users_flags) {
  note_segments();
  rts::RtsConfig* config = find_rts_config(caller);
  if (config == nullptr) {
    runtime_seen = false;  // Some other code wants the variable.
    return users_flags;
  }
  expect_ticker();
  const uint64_t* origin = find_time_origin(caller, loaded_ns);
  const uint64_t origin_ns = origin != nullptr ? *origin : read_clock(CLOCK_MONOTONIC);
  Request request{.kind = RequestKind::describe_runtime,
                  .runtime_address = caller,
                  .origin_ns = origin_ns,
                  .level = config->rts_opts_enabled};
  if (!copy_flags(config->rts_opts, request.linked_flags) ||
      !copy_flags(users_flags, request.environment_flags)) {
    request.level = rts::OptionsLevel::unknown;
  }
  if (!attach(origin_ns)) return users_flags;
  channel()->origin_ns = origin_ns;
  Reply plan;
  if (!ask(request, plan)) return users_flags;

  if (const rts::RuntimeLayout* layout = rts::find_layout(plan.runtime)) {
    details_size = layout->gc_details.size;
    programs_gc_hook = config->gcDoneHook;
    config->gcDoneHook = on_gc_done;
  }
  if (plan.capture_log) capture_events(*config, plan.keep_own_log, origin);
  if (plan.allow_all_flags) config->rts_opts_enabled = rts::OptionsLevel::all;
  start_sampling(plan);
  if (plan.added_flags[0] == '\0') return users_flags;
  plan.added_flags.back() = '\0';
  std::snprintf(combined_flags.data(), combined_flags.size(), "%s %s",
                request.environment_flags.data(), plan.added_flags.data());
  return combined_flags.data();
}

// Hides the flags that the recorder put in front for a static ancestor.
char* without_static_flags(char* flags) {
  const char* ours = next().getenv(static_flags_variable);
  if (flags == nullptr || ours == nullptr || std::strncmp(flags, ours, std::strlen(ours)) != 0)
    return flags;
  flags += std::strlen(ours);
  return *flags == '\0' ? nullptr : flags + 1;
}

__attribute__((constructor)) void on_load() {
  const int saved_errno = errno;
  loaded_ns = read_clock(CLOCK_MONOTONIC);
  const bool wanted = getauxval(AT_SECURE) == 0 && find_recorder(next().getenv(socket_variable));
  runtime_seen = !wanted;
  if (wanted && next().getenv(timers_variable) != nullptr) attach(0);
  errno = saved_errno;
}

}  // namespace
}  // namespace evtool::agent

using namespace evtool;
using namespace evtool::agent;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is a reserved name.
EVTOOL_EXPORT char* getenv(const char* name) noexcept {
  char* value = next().getenv(name);
  if (std::strcmp(name, rts::flags_variable) != 0) return value;
  value = without_static_flags(value);
  if (loaded_ns == 0 || runtime_seen.exchange(true)) return value;
  const int saved_errno = errno;
  value = hook_runtime(reinterpret_cast<uint64_t>(__builtin_return_address(0)), value);
  errno = saved_errno;
  return value;
}

// A program built with AddressSanitizer refuses to start behind any preloaded library otherwise.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
EVTOOL_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }
