rewrite_needs = [query_dep]
rewrite_dep = declare_dependency(
  link_with: static_library(
    'evtool-rewrite',
    files(
      'cut.cpp',
      'duplicates.cpp',
      'headers.cpp',
      'merge.cpp',
      'pieces.cpp',
    ),
    dependencies: rewrite_needs,
  ),
  dependencies: rewrite_needs,
)
