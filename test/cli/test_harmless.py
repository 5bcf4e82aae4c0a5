"""Unusual things that a program may do, and recording must not disturb."""
import os
import signal
from pathlib import Path

import pytest

from support import EVTOOL, haskell, messages, named, record, report, run, running

LOG = "out.eventlog"


def host():
    return haskell("Host", extra=["guest.c"])


@pytest.mark.parametrize("mode, output", [("fork", "7\n"), ("signal", f"{signal.SIGURG:d} 1\n")])
def test_c_code_behaves_as_it_does_alone(mode, output):
    assert record(host(), mode).stdout == run(host(), mode).stdout == output


def test_a_program_can_keep_the_log_for_itself():
    assert record(host(), "log", flags=["--no-events"]).stdout == "1\n"
    assert report("info", "Host.eventlog")["complete"] and report("gc-report", LOG)["source"] == "hook"
    assert "later events are missing" in record(host(), "end").stderr
    assert "missing" not in record(host(), "signal").stderr


def test_a_forked_child_that_dies_keeps_its_events():
    record(haskell("Probe"), "fork-and-die")
    assert messages(LOG, "--strict") == ["last words"]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_sigterm_arrives_once(send):
    with running(EVTOOL, "record", "-o", LOG, haskell("Probe"), "count-signals") as recorder:
        assert recorder.stdout.readline() == "ready\n"
        send(recorder.pid, signal.SIGTERM)
        assert recorder.communicate("\n", timeout=60)[0] == "1\n"


def test_a_binary_that_is_overwritten_in_place():
    script = 'cp "$0" x; ./x burn 2000000; cp /bin/true x; cp "$1" x; ./x'
    record("sh", "-c", script, haskell("Probe"), haskell("Split", "-g", eventlog=False))
    last = [process for process in report("info", LOG, "--strict")["processes"] if process["rts"]][-1]
    assert "Main.leaf" in named(report("profile", LOG, "--process", last["pid"])["functions"])


@pytest.mark.parametrize("log", ["log", "out/log"])
def test_a_command_that_cleans_the_folder(log):
    Path("out").mkdir()
    record("sh", "-c", 'rm -r ./*; "$0" burn 1', haskell("Probe"), log=log)
    assert messages(log, "--strict") == ["burning"]
