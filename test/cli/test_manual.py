"""The man page and the completions, in man and the shells."""
import os
import pty
import re
import select
from pathlib import Path

import pytest

from support import BUILD, evtool, run, wait_until

pytestmark = pytest.mark.other_tools
MANUAL = BUILD / "src/cli/manual"


def test_the_man_page_has_every_command_and_option():
    done = run("man", "--warnings", "-l", MANUAL / "evtool.1", env={**os.environ, "MANWIDTH": "200"})
    assert done.stderr == ""
    sections = dict(re.findall(r"^   evtool (\S+) \[OPTION(.*?)(?=^ {0,3}\S)", done.stdout, re.M | re.S))
    assert list(sections) == re.findall(r"^  ([a-z][a-z-]+)  ", evtool("--help").stdout, re.M)
    for command, text in sections.items():
        options = set(re.findall(r"^ +(?:-\w, ?)?(--[a-z-]+)", evtool(command, "--help").stdout, re.M))
        assert options - {"--help"} == set(re.findall(r"^ {7}(?:-\w, )?(--[a-z-]+)", text, re.M))


def typed_into(shell, setup, line):
    """What a shell makes of the line and a tab, on a real terminal."""
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvpe(shell[0], shell, {**os.environ, "TERM": "dumb", "HOME": os.getcwd()})
    shown = b""

    def shows(text):
        nonlocal shown
        while select.select([terminal], [], [], 0)[0]:
            shown += os.read(terminal, 4096)
        return re.search(text, shown)

    try:
        os.write(terminal, f'{setup}; evtool() {{ echo "<$*>"; }}; PS1=$((6*7))ready\n'.encode())
        wait_until(lambda: shows(b"42ready"))
        shown = b""
        os.write(terminal, f"{line}\t\n".encode())
        return wait_until(lambda: shows(b"<(.*)>"))[1].decode().split()[-1].rstrip("/")
    finally:
        os.kill(pid, 9)
        os.waitpid(pid, 0)
        os.close(terminal)


COMPLETERS = {
    "bash": lambda line: typed_into(["bash", "--norc"], f". {MANUAL}/evtool.bash", line),
    "zsh": lambda line: typed_into(["zsh", "-f"], f"fpath+={MANUAL}; autoload compinit; compinit -uD", line),
    "fish": lambda line: run("fish", "--no-config", "-c", f"source {MANUAL}/evtool.fish; complete -C '{line}'")
    .stdout.split()[0]
    .rstrip("/"),
}


@pytest.mark.parametrize("shell", COMPLETERS)
@pytest.mark.parametrize(
    "line, word",
    [
        ("evtool gc", "gc-report"),
        ("evtool profile --anno", "--annotate"),
        ("evtool export --format sp", "speedscope"),
        ("evtool ctl rot", "rotate"),
        ("evtool heap my", "my.eventlog"),
        ("evtool profile -d so", "sources"),
        ("evtool record --paus", "--paused"),
    ],
)
def test_completions(shell, line, word):
    Path("my.eventlog").touch()
    Path("sources").mkdir()
    assert COMPLETERS[shell](line) == word
