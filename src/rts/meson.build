# Headers only, which need no library and never allocate, so that the agent can use them too.
rts_dep = declare_dependency(include_directories: includes)
