page_template = custom_target(
  output: 'page_template.cpp',
  input: files(
    'web/index.html',
    'web/style.css',
    # Each module comes after those that it imports.
    'web/dom.js',
    'web/format.js',
    'web/clock.js',
    'web/chart.js',
    'web/lanes.js',
    'web/bars.js',
    'web/curves.js',
    'web/timeline.js',
    'web/bands.js',
    'web/call_tree.js',
    'web/flame.js',
    'web/tables.js',
    'web/reports.js',
    'web/main.js',
  ),
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)
