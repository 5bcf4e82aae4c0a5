record_needs = [library_dep, symbols_dep, target_dep]
record_dep = declare_dependency(
  link_with: static_library(
    'evtool-record',
    files(
      'control/control.cpp',
      'control/eventlog_socket.cpp',
      'files/log_file.cpp',
      'files/log_series.cpp',
      'launch/child.cpp',
      'launch/rts_flags.cpp',
      'launch/signals.cpp',
      'launch/static_log.cpp',
      'link/agent_server.cpp',
      'link/channel_reader.cpp',
      'link/rts_stream.cpp',
      'perf/perf_event.cpp',
      'perf/sampling_setup.cpp',
      'perf/tree_watch.cpp',
      'process/process_tree.cpp',
      'process/recorded_process.cpp',
      'process/sample_classifier.cpp',
      'process/unchanged_events.cpp',
      'recorder.cpp',
    ),
    dependencies: record_needs,
  ),
  dependencies: record_needs,
)
