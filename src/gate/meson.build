gate_needs = [analysis_dep]
gate_dep = declare_dependency(
  link_with: static_library(
    'evtool-gate',
    files(
      'baseline.cpp',
      'cause.cpp',
      'change.cpp',
      'check.cpp',
      'diff.cpp',
      'flame_shifts.cpp',
      'limits.cpp',
      'metrics.cpp',
      'plain_names.cpp',
      'runs.cpp',
    ),
    cpp_args: less_optimised,
    dependencies: gate_needs,
  ),
  dependencies: gate_needs,
)
