target_needs = [library_dep, rts_dep, symbols_dep]
target_dep = declare_dependency(
  link_with: static_library(
    'evtool-target',
    files(
      'address_space.cpp',
      'mapped_file.cpp',
      'proc.cpp',
    ),
    dependencies: target_needs,
  ),
  dependencies: target_needs,
)
