includes = include_directories('.', '../include')

fmt = dependency('fmt')
zlib = dependency('zlib')
zstd = dependency('libzstd')
threads = dependency('threads')
# Debian 12 ships no pkg-config file for libdwarf, and Debian 13's is wrong.
dwarf = cpp.find_library('dwarf', has_headers: 'libdwarf/libdwarf.h')
elf = dependency('libelf')
cli11 = dependency('CLI11')
foreach header : [
  'tsl/robin_map.h',
  'nlohmann/json.hpp',
  'protozero/pbf_writer.hpp',
  'toml++/toml.h',
]
  cpp.has_header(header, required: true)
endforeach

# What a library user links: reading and writing logs.
library = static_library(
  'evtool',
  files(
    'base/buffer.cpp',
    'base/compression.cpp',
    'base/escape.cpp',
    'base/fd.cpp',
    'base/input.cpp',
    'base/output_file.cpp',
    'base/plain_text.cpp',
    'base/socket.cpp',
    'base/units.cpp',
    'eventlog/block_digest.cpp',
    'eventlog/event_printer.cpp',
    'eventlog/events.cpp',
    'eventlog/frame_table.cpp',
    'eventlog/framer.cpp',
    'eventlog/header.cpp',
    'eventlog/header_parser.cpp',
    'eventlog/layout.cpp',
    'eventlog/pass.cpp',
    'eventlog/renumberer.cpp',
    'eventlog/time_order.cpp',
    'eventlog/writer.cpp',
  ),
  include_directories: includes,
  dependencies: [fmt, zlib, zstd, threads],
  install: true,
)
library_dep = declare_dependency(
  link_with: library,
  include_directories: includes,
  dependencies: [fmt, zlib, zstd, threads],
)

subdir('output/page')

core = static_library(
  'evtool-core',
  page_template,
  files(
    'symbols/debug_files.cpp',
    'symbols/dwarf.cpp',
    'symbols/elf_file.cpp',
    'symbols/haskell_name.cpp',
    'symbols/procedures.cpp',
    'symbols/references.cpp',
    'symbols/runtime_probe.cpp',
    'symbols/source_index.cpp',
    'symbols/symbol_table.cpp',
    'symbols/symbolizer.cpp',
    'model/flame.cpp',
    'model/profile.cpp',
    'model/report.cpp',
    'analysis/address_table.cpp',
    'analysis/decoder.cpp',
    'analysis/event_filter.cpp',
    'analysis/gate/baseline.cpp',
    'analysis/gate/change.cpp',
    'analysis/gate/check.cpp',
    'analysis/gate/diff.cpp',
    'analysis/gate/flame_shifts.cpp',
    'analysis/gate/limits.cpp',
    'analysis/gate/metrics.cpp',
    'analysis/gc/advice.cpp',
    'analysis/gc/collector.cpp',
    'analysis/gc/gc_report.cpp',
    'analysis/gc/summary.cpp',
    'analysis/heap/censuses.cpp',
    'analysis/heap/heap_report.cpp',
    'analysis/info.cpp',
    'analysis/log.cpp',
    'analysis/print_queue.cpp',
    'analysis/profile/annotate.cpp',
    'analysis/profile/other_samples.cpp',
    'analysis/profile/profile_report.cpp',
    'analysis/profile/read_profile.cpp',
    'analysis/profile/recorded_samples.cpp',
    'analysis/profile/sample_filter.cpp',
    'analysis/profile/source_files.cpp',
    'analysis/profile/views.cpp',
    'analysis/rewrite.cpp',
    'analysis/spans/marks.cpp',
    'analysis/spans/passes.cpp',
    'analysis/spans/user_spans.cpp',
    'analysis/survey.cpp',
    'analysis/threads/counters.cpp',
    'analysis/threads/scheduler.cpp',
    'analysis/threads/threads_report.cpp',
    'analysis/timeline.cpp',
    'analysis/timings/ledger.cpp',
    'analysis/timings/timing_logs.cpp',
    'analysis/timings/timing_text.cpp',
    'analysis/timings/timings_report.cpp',
    'analysis/validator.cpp',
    'output/data_formats.cpp',
    'output/exports/folded.cpp',
    'output/exports/pprof.cpp',
    'output/exports/speedscope.cpp',
    'output/exports/trace.cpp',
    'output/human.cpp',
    'output/junit.cpp',
    'output/markdown.cpp',
    'output/page/page.cpp',
    'output/page/timeline_sketch.cpp',
    'output/text.cpp',
    'record/address_space.cpp',
    'record/agent_server.cpp',
    'record/channel_reader.cpp',
    'record/child.cpp',
    'record/control.cpp',
    'record/eventlog_socket.cpp',
    'record/log_file.cpp',
    'record/log_series.cpp',
    'record/perf_event.cpp',
    'record/process_tree.cpp',
    'record/recorder.cpp',
    'record/resymbolize.cpp',
    'record/rts_flags.cpp',
    'record/rts_stream.cpp',
    'record/sample_feed.cpp',
    'record/sampling_setup.cpp',
    'record/signals.cpp',
    'record/static_log.cpp',
    'record/symbol_writer.cpp',
    'record/tracee.cpp',
    'record/tree_watch.cpp',
    'record/unchanged_events.cpp',
  ),
  dependencies: [library_dep, dwarf, elf],
)
core_dep = declare_dependency(link_with: core, dependencies: [library_dep, dwarf, elf])

# It runs inside other people's programs, so it links libc alone and is never instrumented.
agent_dir = get_option('libdir') / 'evtool'
agent = shared_module(
  'evtool-agent',
  files(
    'agent/agent.cpp',
    'agent/event_capture.cpp',
    'agent/interpose.cpp',
    'agent/link.cpp',
    'agent/own_memory.cpp',
    'agent/rts_config.cpp',
    'agent/sampler.cpp',
  ),
  include_directories: includes,
  cpp_args: ['-fno-exceptions', '-fno-rtti', '-fno-threadsafe-statics', '-fno-builtin-malloc'],
  link_args: ['-Wl,--as-needed', '-Wl,-z,now'],
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_ndebug=true', 'optimization=2'],
  install: true,
  install_dir: agent_dir,
)

agent_from_bindir = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / agent_dir,
  check: true,
).stdout().strip()

cli = static_library(
  'evtool-cli',
  files(
    'cli/check.cpp',
    'cli/command.cpp',
    'cli/common.cpp',
    'cli/ctl.cpp',
    'cli/cut.cpp',
    'cli/decode.cpp',
    'cli/diff.cpp',
    'cli/export.cpp',
    'cli/filters.cpp',
    'cli/gates.cpp',
    'cli/gc_report.cpp',
    'cli/heap.cpp',
    'cli/info.cpp',
    'cli/merge.cpp',
    'cli/parser.cpp',
    'cli/profile.cpp',
    'cli/record.cpp',
    'cli/report.cpp',
    'cli/symbolize.cpp',
    'cli/terminal.cpp',
    'cli/threads.cpp',
    'cli/timings.cpp',
  ),
  cpp_args: [
    '-DEVTOOL_AGENT_NAME="libevtool-agent.so"',
    '-DEVTOOL_AGENT_FROM_BINDIR="@0@"'.format(agent_from_bindir),
  ],
  dependencies: [core_dep, cli11],
)
cli_dep = declare_dependency(link_with: cli, dependencies: core_dep)
