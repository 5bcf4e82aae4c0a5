model_needs = [library_dep]
model_dep = declare_dependency(
  link_with: static_library(
    'evtool-model',
    files(
      'flame.cpp',
      'profile.cpp',
      'report.cpp',
      'weights.cpp',
    ),
    dependencies: model_needs,
  ),
  dependencies: model_needs,
)
