rewrite_needs = [query_dep]
rewrite_dep = declare_dependency(
  link_with: static_library(
    'evtool-rewrite',
    files(
      'rewrite.cpp',
    ),
    dependencies: rewrite_needs,
  ),
  dependencies: rewrite_needs,
)
