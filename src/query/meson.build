query_needs = [import_dep, model_dep]
query_dep = declare_dependency(
  link_with: static_library(
    'evtool-query',
    files(
      'event_filter.cpp',
      'log.cpp',
      'log_view.cpp',
      'scan.cpp',
      'scan_result.cpp',
      'sorted_scan.cpp',
      'spans/marks.cpp',
      'spans/passes.cpp',
      'spans/user_spans.cpp',
      'survey.cpp',
    ),
    dependencies: query_needs,
  ),
  dependencies: query_needs,
)
