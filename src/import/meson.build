import_dep = declare_dependency(
  link_with: static_library(
    'evtool-import',
    files(
      'compiler_lines.cpp',
      'heap_profile.cpp',
      'import.cpp',
      'profile_json.cpp',
      'profile_text.cpp',
      'statistics.cpp',
      'words.cpp',
    ),
    dependencies: library_dep,
  ),
  dependencies: library_dep,
)
