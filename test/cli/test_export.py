"""Each export, in the program that it is for."""
import re
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

from logs import awkward_log
from support import LOGS, NODE_MODULES, RECORDING, events, evtool, named, own_logs, parse_json, report, run, viewer

pytestmark = pytest.mark.stored
BUILD_LOG = LOGS / "ghc-compile-j2-timings-ghc9.6.6.eventlog.gz"


def export(path, form, *flags):
    evtool("export", path, "--format", form, "-o", "exported", *flags)
    return Path("exported")


def trace_of(path):
    return parse_json(export(path, "trace").read_text(), parse_float=Decimal)["traceEvents"]


@pytest.mark.viewers
@pytest.mark.parametrize("path", [RECORDING, LOGS / "timeprof-ghc9.6.6.eventlog"], ids=lambda path: path.name)
def test_pprof(path):
    def top(*flags):
        text = run("go", "tool", "pprof", "-top", "-nodefraction=0", "-sample_index=samples", *flags, "exported").stdout
        return re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*)$", text, re.M)

    export(path, "pprof")
    profile = report("profile", path, "--lines")
    assert {name: (int(own), int(total)) for own, total, name in top()} == {
        f["name"]: (f["self"], f["total"]) for f in profile["functions"]
    }
    hottest = profile["lines"][0]
    own, _, place = top("-lines")[0]
    assert int(own) == hottest["self"] and place.endswith(f":{hottest['line']}")


@pytest.mark.viewers
def test_speedscope():
    import jsonschema

    exported = parse_json(export(RECORDING, "speedscope").read_text())
    jsonschema.validate(
        exported, parse_json((NODE_MODULES / "speedscope/dist/release/file-format-schema.json").read_text())
    )
    profile = report("profile", RECORDING)
    assert sum(exported["profiles"][0]["weights"]) == profile["cpu_ns"]
    rows = viewer("speedscope", "exported")
    for name in ["Main.leaf", "Main.heavy", "Main.light"]:
        [row] = [row for row in rows if row.strip().endswith(name)]
        function = named(profile["functions"])[name]
        total = float(re.search(r"\(<?([\d.]+)%\)", row)[1])
        assert total == pytest.approx(100 * function["total_share"], abs=0.51)


@pytest.mark.viewers
def test_flamegraph_pl():
    picture = run("perl", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl", export(RECORDING, "folded"))
    totals = Counter()
    for name, count in re.findall(r"<title>(.*) \(([\d,]+) samples", picture.stdout):
        totals[name] += int(count.replace(",", ""))
    profile = report("profile", RECORDING)
    assert totals["all"] == profile["samples"] and picture.stderr == ""
    assert totals["Main.heavy"] == named(profile["functions"])["Main.heavy"]["total"]


def test_folded_stacks_take_filters_and_awkward_names():
    for path, flags in [(RECORDING, ["--focus", "light"]), (awkward_log(), [])]:
        lines = export(path, "folded", *flags).read_text().splitlines()
        assert sum(int(line.rsplit(" ", 1)[1]) for line in lines) == report("profile", path, *flags)["samples"]
    assert len(lines) == 8 and not any(";" in line or "\x1b" in line for line in lines)


@pytest.mark.viewers
def test_trace_in_devtools():
    export(BUILD_LOG, "trace")
    tracks = viewer("devtools", "exported")["tracks"]
    slices = [one for track in tracks.values() for one in track]
    spans = report("timings", BUILD_LOG, "--spans")["spans"]
    passes = [one["dur"] for one in slices if one["cat"] == "pass"]
    assert len(passes) == len(spans) and sum(passes) * 1000 == pytest.approx(sum(s["total_ns"] for s in spans))
    export(RECORDING, "trace")
    assert len(viewer("devtools", "exported")["tracks"]["Collections"]) == report("gc-report", RECORDING)["collections"]
    path = LOGS / "gc-par-N2-mr-ghc9.6.6.eventlog"
    export(path, "trace")
    seen, threads = viewer("devtools", "exported"), report("threads", path)
    assert sum(span["dur"] for span in seen["spans"]) * 1000 == pytest.approx(
        sum(s["total_ns"] for s in threads["spans"])
    )
    assert seen["markers"] == [e["text"] for e in events(path, "--type", "user_marker")] != []


@pytest.mark.parametrize("path", [*own_logs(), RECORDING], ids=lambda path: path.name)
def test_trace_slices_nest_and_add_up(path):
    tracks, totals = defaultdict(list), Counter()
    for event in trace_of(path):
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
            totals[event["cat"]] += event["dur"] * 1000
    for slices in tracks.values():
        ends = []
        for start, end in sorted(slices, key=lambda pair: (pair[0], -pair[1])):
            ends = [outer for outer in ends if outer > start]
            assert not ends or end <= ends[-1]
            ends.append(end)
    capabilities = report("threads", path)["capabilities"]
    assert totals["running"] == sum(row["running_ns"] for row in capabilities)
    assert totals["gc"] == sum(row["gc_ns"] for row in capabilities)


def test_trace_has_heap_counters_and_awkward_names():
    sizes = [event["args"]["bytes"] for event in trace_of(BUILD_LOG) if event["ph"] == "C"]
    assert max(sizes) == report("gc-report", BUILD_LOG)["max_heap_bytes"]
    assert "</script><b>x</b>" in [event["name"] for event in trace_of(awkward_log())]


def test_the_format_follows_the_name():
    evtool("export", RECORDING, "-o", "cpu.speedscope.json")
    assert "speedscope" in parse_json(Path("cpu.speedscope.json").read_text())["$schema"]
    assert "--format" in evtool("export", RECORDING, "-o", "cpu", status=2).stderr
