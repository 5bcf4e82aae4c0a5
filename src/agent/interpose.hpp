// The definitions that the agent's own hide.
#pragma once

#include <pthread.h>

#include <csignal>
#include <cstdlib>

#define EVTOOL_EXPORT extern "C" __attribute__((visibility("default")))
// Other models of thread-local storage allocate on first use, which a signal handler must not.
#define EVTOOL_THREAD_LOCAL thread_local __attribute__((tls_model("initial-exec")))

namespace evtool::agent {

struct Next {
  void* (*malloc)(std::size_t);
  void* (*realloc)(void*, std::size_t);
  void (*free)(void*);
  char* (*getenv)(const char*);
  int (*sigaction)(int, const struct sigaction*, struct sigaction*);
  int (*pthread_create)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
};

// They are looked up on first use, which is while the process is loading and has one thread.
const Next& next();

}  // namespace evtool::agent
