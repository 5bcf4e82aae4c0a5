target_needs = [library_dep, rts_dep, symbols_dep]
target_dep = declare_dependency(
  link_with: static_library(
    'evtool-target',
    files(
      'address_space.cpp',
      'available_memory.cpp',
      'core_file.cpp',
      'mapped_file.cpp',
      'memory_source.cpp',
      'proc.cpp',
      'remote_memory.cpp',
      'tracer.cpp',
    ),
    dependencies: target_needs,
  ),
  dependencies: target_needs,
)
