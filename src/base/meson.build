base_sources = files(
  'buffer.cpp',
  'compression.cpp',
  'escape.cpp',
  'fd.cpp',
  'input.cpp',
  'output_file.cpp',
  'plain_text.cpp',
  'socket.cpp',
  'units.cpp',
)
