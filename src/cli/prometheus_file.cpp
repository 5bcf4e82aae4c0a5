#include "cli/prometheus_file.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/output_file.hpp"
#include "output/exports/prometheus.hpp"

namespace evtool::cli {
namespace {

using record::ProcessFigures;

output::Labels labels_of(const ProcessFigures& process, const std::string& key = "",
                         std::string_view value = "") {
  output::Labels labels{{"program", process.program}, {"pid", std::to_string(process.pid)}};
  if (!key.empty()) labels.emplace_back(key, value);
  return labels;
}

double in_seconds(std::uint64_t ns) { return static_cast<double>(ns) / 1e9; }

void add_pauses(output::PrometheusText& out, const ProcessFigures& process) {
  for (std::size_t i = 0; i < process.pauses_up_to.size(); ++i)
    out.sample(
        labels_of(process, "le", fmt::format("{}", in_seconds(ProcessFigures::pause_bounds_ns[i]))),
        static_cast<double>(process.pauses_up_to[i]), "_bucket");
  const auto count = static_cast<double>(process.collections);
  out.sample(labels_of(process, "le", "+Inf"), count, "_bucket");
  out.sample(labels_of(process), in_seconds(process.pause_ns), "_sum");
  out.sample(labels_of(process), count, "_count");
}

}  // namespace

void write_prometheus_file(const std::string& path, const std::vector<ProcessFigures>& processes) {
  output::PrometheusText out;
  const auto add_bytes = [&](auto field) {
    for (const ProcessFigures& process : processes) {
      if (const std::optional<std::uint64_t> bytes = process.*field)
        out.sample(labels_of(process), static_cast<double>(*bytes));
    }
  };
  out.family("ghc_gc_pause_seconds", "histogram", "Pauses for garbage collection.");
  for (const ProcessFigures& process : processes) add_pauses(out, process);
  out.family("ghc_allocated_bytes_total", "counter", "Allocation, up to the latest collection.");
  add_bytes(&ProcessFigures::allocated_bytes);
  out.family("ghc_heap_bytes", "gauge", "The memory of the heap, at the latest collection.");
  add_bytes(&ProcessFigures::heap_bytes);
  out.family("ghc_live_bytes", "gauge",
             "Live data at the latest collection, with all of the generations that it left alone.");
  add_bytes(&ProcessFigures::live_bytes);
  out.family("ghc_cpu_seconds_total", "counter", "CPU time by activity, from samples.");
  for (const ProcessFigures& process : processes) {
    for (const auto& [activity, samples] : process.cpu_samples) {
      if (process.sample_ns != 0)
        out.sample(labels_of(process, "activity", activity),
                   in_seconds(samples * process.sample_ns));
    }
  }
  out.family("ghc_threads", "gauge", "Haskell threads by state, estimated if there are over 32.");
  for (const ProcessFigures& process : processes) {
    for (const auto& [state, count] : process.threads)
      out.sample(labels_of(process, "state", state), std::round(count));
  }
  OutputFile file(path);
  file.write(out.text());
  file.commit();
}

}  // namespace evtool::cli
