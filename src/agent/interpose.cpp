#include "agent/interpose.hpp"

#include <dlfcn.h>

namespace evtool::agent {
namespace {

// dlsym frees the message of an earlier failed look-up, and so calls back here. It gets these
// stand-ins, which at worst leak that message.
Next functions{[](std::size_t) -> void* { return nullptr; },
               [](void*, std::size_t) -> void* { return nullptr; },
               [](void*) {},
               [](const char*) -> char* { return nullptr; },
               nullptr,
               nullptr};
bool looked_up = false;

template <class Function>
void look_up(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

[[gnu::cold]] void look_up_all() {
  looked_up = true;
  look_up(functions.free, "free");
  look_up(functions.malloc, "malloc");
  look_up(functions.realloc, "realloc");
  look_up(functions.getenv, "getenv");
  look_up(functions.sigaction, "sigaction");
  look_up(functions.pthread_create, "pthread_create");
}

}  // namespace

const Next& next() {
  if (!looked_up) look_up_all();
  return functions;
}

}  // namespace evtool::agent
