// A Haskell process as it is seen from outside: its memory, and where its runtime keeps things.
// One thread at a time may use it.
#pragma once

#include "rts/statistics.hpp"
#include "rts/x86_64/stack_walker.hpp"
#include "target/remote_memory.hpp"

namespace evtool::inspect {

using rts::Word;

std::string why_unknown_layout(const symbols::RuntimeInfo& runtime);

class HaskellProcess {
 public:
  // `source` must outlive this. Throws Error if it has no GHC runtime, or may not be read.
  explicit HaskellProcess(const target::MemorySource& source);
  HaskellProcess(const HaskellProcess&) = delete;
  HaskellProcess& operator=(const HaskellProcess&) = delete;

  [[nodiscard]] const symbols::RuntimeInfo& info() const { return info_; }
  [[nodiscard]] const rts::Runtime& runtime() const { return runtime_; }
  [[nodiscard]] bool has_known_layout() const { return layout_ != nullptr; }
  // Throws Error, which names the version, unless it is known.
  [[nodiscard]] const rts::RuntimeLayout& layout() const;
  // The static data among which the runtime's variables lie.
  [[nodiscard]] symbols::CodeRange variables() const { return variables_; }

  // Null until they have been found, which is tried again at each call.
  const rts::Generations* generations();
  // The address of RTSStats. 0 until a collection has ended.
  Word statistics();
  // Whether the search for it has failed for good.
  [[nodiscard]] bool lacks_statistics() const { return statistics_ == 0 && searches_left_ == 0; }
  // Whether a collection is moving objects.
  bool is_collecting();

  // `os_thread` carries what is known of the thread from one walk to the next.
  void walk(const target::ThreadRegisters& registers, rts::x86_64::OsThread& os_thread,
            rts::x86_64::Walk& out);

  target::RemoteMemory memory;

 private:
  void find_runtime(pid_t pid);

  symbols::RuntimeInfo info_;
  rts::Runtime runtime_;
  const rts::RuntimeLayout* layout_ = nullptr;
  symbols::CodeRange variables_;
  Word zeroed_from_ = 0;
  std::optional<rts::Generations> generations_;
  Word statistics_ = 0;
  int searches_left_ = 32;
};

}  // namespace evtool::inspect
