// A profile in the formats of other viewers.
#pragma once

#include "model/profile.hpp"
#include "output/render.hpp"

namespace evtool::output {

struct RunInfo {
  std::string name;
  std::optional<std::uint64_t> start_unix_ns;
  std::uint64_t duration_ns = 0;
  std::map<std::string, std::string> labels = {};  // For pprof, on every sample.
};

void write_pprof(const model::Profile& profile, const RunInfo& run, OutputBuffer& out);
// Needs the profile's samples over time.
void write_speedscope(const model::Profile& profile, const RunInfo& run, OutputBuffer& out);
void write_folded(const model::Profile& profile, OutputBuffer& out);

}  // namespace evtool::output
