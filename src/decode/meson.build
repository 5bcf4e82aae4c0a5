decode_needs = [query_dep]
decode_dep = declare_dependency(
  link_with: static_library(
    'evtool-decode',
    files(
      'decoder.cpp',
      'event_printer.cpp',
      'print_queue.cpp',
    ),
    dependencies: decode_needs,
  ),
  dependencies: decode_needs,
)
