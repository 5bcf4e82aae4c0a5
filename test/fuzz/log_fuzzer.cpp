// The reader feeding every analysis, rendering and rewrite.
#include <sys/mman.h>

#include "analysis/decoder.hpp"
#include "analysis/gc/gc_report.hpp"
#include "analysis/heap/heap_report.hpp"
#include "analysis/info.hpp"
#include "analysis/profile/profile_report.hpp"
#include "analysis/rewrite.hpp"
#include "analysis/threads/threads_report.hpp"
#include "analysis/timings/timings_report.hpp"
#include "output/render.hpp"

namespace {

using namespace evtool;

struct Discard final : ByteSink {
  void write(std::string_view /*bytes*/) override {}
};

void render(const Report& report) {
  Discard sink;
  Page page(sink);
  RenderOptions options;
  options.all_tables = true;
  options.terminal_width = 80;
  for (const auto renderer : {render_text, render_json, render_csv, render_markdown})
    renderer(report, options, page);
}

void run_one(unsigned choice, Log& log) {
  Discard sink;
  ProfileViews views;
  views.tree = views.modules = views.lines = true;
  DecodeOptions decoding;
  decoding.format = static_cast<EventFormat>(choice / 9 % 4);
  decoding.with_stacks = true;
  ProfileOptions profiling;
  profiling.source = sample_sources.at(choice / 9 % 4);
  HeapOptions heap;
  heap.list_series = true;
  switch (choice % 9) {
    case 0:
      return render(info_report(log, true));
    case 1:
      return render(gc_report(log, {.list_collections = true}));
    case 2:
      return render(timings_report({&log, 1}, true));
    case 3:
      return render(heap_report(log, heap));
    case 4:
      return render(threads_report(log));
    case 5:
      return render(profile_report(log, read_profile(log, profiling), views));
    case 6:
      return void(decode_log(log, decoding, sink));
    case 7:
      return void(cut_log(log, {}, sink));
    default:
      return void(merge_logs({&log, 1}, sink));
  }
}

}  // namespace

// The size picks the analysis, so that a seed needs no extra byte and each run is short.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Fd file(memfd_create("log", MFD_CLOEXEC));
  write_all(file.get(), {reinterpret_cast<const char*>(data), size}, "the input");
  try {
    Log log(Input("/proc/self/fd/" + std::to_string(file.get())),
            {size % 5 == 0 ? "1ms" : "", size % 7 == 0 ? "20ms" : "", ""});
    run_one(static_cast<unsigned>(size), log);
  } catch (const Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
