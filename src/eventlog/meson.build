eventlog_sources = files(
  'block_digest.cpp',
  'event_printer.cpp',
  'events.cpp',
  'frame_table.cpp',
  'framer.cpp',
  'header.cpp',
  'header_parser.cpp',
  'layout.cpp',
  'pass.cpp',
  'renumberer.cpp',
  'time_order.cpp',
  'writer.cpp',
)
