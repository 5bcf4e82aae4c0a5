manual = executable(
  'evtool-manual',
  files('completions.cpp', 'main.cpp', 'man_page.cpp'),
  dependencies: cli_dep,
)
share = get_option('datadir')
manual_files = []
foreach kind, place : {
  'man': [get_option('mandir') / 'man1', 'evtool.1'],
  'bash': [share / 'bash-completion/completions', 'evtool.bash'],
  'zsh': [share / 'zsh' / get_option('zsh_completions'), '_evtool'],
  'fish': [share / 'fish/vendor_completions.d', 'evtool.fish'],
}
  manual_files += custom_target(
    output: place[1],
    command: [manual, kind],
    capture: true,
    install: true,
    install_dir: place[0],
  )
endforeach
