# Headers only, which need no library. Those that the agent uses never allocate.
rts_dep = declare_dependency(include_directories: includes)
