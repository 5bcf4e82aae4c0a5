// Stores the names of frames in a log.
#pragma once

#include "base/interner.hpp"
#include "base/spool.hpp"
#include "eventlog/frame_table.hpp"
#include "evtool/writer.hpp"
#include "symbols/symbolizer.hpp"

namespace evtool {

class SymbolWriter {
 public:
  SymbolWriter(Writer& writer, u64 time_ns) : writer_(writer), time_ns_(time_ns) {}

  // Writes nothing for a frame of which nothing is known.
  void write(u32 frame, const FrameInfo& info);

 private:
  StringId intern(std::string_view text);

  Writer& writer_;
  u64 time_ns_;
  Interner strings_;
};

// A view of `resolved`.
FrameInfo frame_info(const Resolved& resolved);

// Resolves `addresses`, with the help of `provenance`: IPE events keyed by their code's address.
std::vector<Resolved> resolve_all(Symbolizer& symbolizer, const std::vector<u64>& addresses,
                                  const Spool& provenance);

}  // namespace evtool
