inspect_needs = [library_dep, rts_dep, symbols_dep, target_dep]
inspect_dep = declare_dependency(
  link_with: static_library(
    'evtool-inspect',
    files(
      'haskell_process.cpp',
      'heap/dominators.cpp',
      'heap/folded_heap.cpp',
      'heap/heap_image.cpp',
      'heap/object_graph.cpp',
      'thread_dump.cpp',
      'thread_lists.cpp',
      'thread_reader.cpp',
      'wall_snapshots.cpp',
    ),
    # Unoptimised, one snapshot of a large heap takes minutes.
    cpp_args: get_option('optimization') == '0' ? ['-O1'] : [],
    dependencies: inspect_needs,
  ),
  dependencies: inspect_needs,
)
