symbols_needs = [library_dep, rts_dep, dwarf, elf]
symbols_dep = declare_dependency(
  link_with: static_library(
    'evtool-symbols',
    files(
      'debug_files.cpp',
      'dwarf.cpp',
      'elf_file.cpp',
      'frame_names.cpp',
      'haskell_name.cpp',
      'procedures.cpp',
      'references.cpp',
      'resymbolize.cpp',
      'runtime_probe.cpp',
      'source_index.cpp',
      'symbol_table.cpp',
      'symbolizer.cpp',
    ),
    dependencies: symbols_needs,
  ),
  dependencies: symbols_needs,
)
