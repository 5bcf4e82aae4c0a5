// The one way to name a log's frames, for the recorder and for `symbolize` alike.
#pragma once

#include <span>

#include "base/interner.hpp"
#include "base/spool.hpp"
#include "eventlog/frame_table.hpp"
#include "evtool/writer.hpp"
#include "symbols/symbolizer.hpp"

namespace evtool::symbols {

// What a binary's IPE events say, by the link-time address of the code that each describes. A large
// program has a million of them, so they are kept on disk.
class ProvenanceTable {
 public:
  void add(u64 code_address, Ipe ipe);
  void for_each(const std::function<void(const Ipe&)>& visit) const;

 private:
  Spool events_;
};

// Calls `visit` with the index and the name of each address, in order.
void name_frames(Symbolizer& symbolizer, std::span<const u64> addresses,
                 const ProvenanceTable& provenance,
                 const std::function<void(std::size_t, const FrameInfo&)>& visit);

// Stores the names of frames in a log.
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

}  // namespace evtool::symbols
