#include "symbols/elf/debuginfod.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <cstdlib>
#include <memory>

#include "base/fd.hpp"

namespace evtool::symbols {

std::string fetch_debug_file(const std::string& build_id) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0') return "";
  // A static binary has no loader, and cannot use the system's libraries.
  if (getauxval(AT_BASE) == 0) return "";
  // Linking it would load libcurl and its thirty libraries at every start.
  void* library = dlopen("libdebuginfod.so.1", RTLD_NOW);
  if (library == nullptr) return "";
  const auto begin = reinterpret_cast<void* (*)()>(dlsym(library, "debuginfod_begin"));
  const auto end = reinterpret_cast<void (*)(void*)>(dlsym(library, "debuginfod_end"));
  const auto find = reinterpret_cast<int (*)(void*, const char*, int, char**)>(
      dlsym(library, "debuginfod_find_debuginfo"));
  const std::unique_ptr<void, void (*)(void*)> client(begin(), end);
  char* found = nullptr;
  const Fd file(client ? find(client.get(), build_id.c_str(), 0, &found) : -1);
  const std::unique_ptr<char, void (*)(void*)> path(found, std::free);
  return file ? path.get() : "";
}

}  // namespace evtool::symbols
