# It runs inside other people's programs, so it links libc alone and is never instrumented.
agent_dir = get_option('libdir') / 'evtool'
agent = shared_module(
  'evtool-agent',
  files(
    'agent.cpp',
    'event_capture.cpp',
    'interpose.cpp',
    'link.cpp',
    'own_memory.cpp',
    'rts_config.cpp',
    'sampler.cpp',
  ),
  dependencies: rts_dep,
  cpp_args: ['-fno-exceptions', '-fno-rtti', '-fno-threadsafe-statics', '-fno-builtin-malloc', '-fno-sanitize=all'],
  link_args: ['-Wl,--as-needed', '-Wl,-z,now'],
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_ndebug=true', 'optimization=2'],
  install: true,
  install_dir: agent_dir,
)

agent_from_bindir = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / agent_dir,
  check: true,
).stdout().strip()
