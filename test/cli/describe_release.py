"""Stores the interface of the built evtool: python3 test/cli/describe_release.py test/released/VERSION"""
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import interface
from support import REPORTS, ROOT, link_stored_files

SPLIT = "formats/1/Split.eventlog"
TREE = "inputs/tree.eventlog.gz"
GC = "logs/gc-par-N2-ghc9.0.2.eventlog"
HEAP = "logs/heap-hT-ghc9.6.6.eventlog"
BUILD_LOG = "logs/ghc-compile-link-timings-ghc9.6.6.eventlog.gz"
PARTIAL = "logs/killed-SIGKILL-flushinterval-threaded-ghc9.6.6.eventlog"
EVERY_EVENT = ["inputs/every-event.eventlog", "inputs/wortmann-delta.eventlog", "inputs/wortmann-plain.eventlog"]
LOGS = [
    SPLIT,
    TREE,
    GC,
    HEAP,
    BUILD_LOG,
    PARTIAL,
    "logs/gc-nonmoving-N2-mr-ghc9.6.6.eventlog",
    "logs/sparks-N2-mr-ghc9.6.6.eventlog",
    "logs/timeprof-ghc9.6.6.eventlog",
    "inputs/ticky.eventlog",
]
VIEWS = {
    "info": "--validate",
    "gc-report": "--collections",
    "timings": "--spans",
    "profile": "--all",
    "heap": "--series",
    "threads": "",
}

# A command line that works, to which each option is added in turn.
BASES = {
    "record": "record -o out {option} -- true",
    "decode": f"decode {SPLIT}",
    "symbolize": "symbolize --exe {program} {address}",
    "gc-report": f"gc-report {GC}",
    "timings": f"timings {BUILD_LOG}",
    "info": f"info {GC}",
    "profile": f"profile {SPLIT}",
    "heap": f"heap {HEAP}",
    "threads": f"threads {GC}",
    "check": f"check {SPLIT} --min info.events=1",
    "diff": f"diff {GC} {SPLIT}",
    "export": f"export {SPLIT} --format folded",
    "report": f"report {SPLIT} -o -",
    "cut": f"cut {SPLIT}",
    "merge": f"merge {GC} {HEAP}",
    "ctl": "ctl status --socket {socket}",
}
OTHER_BASES = {
    ("record", "--pid"): "record -o out --duration 10ms {option}",
    ("record", "--period"): "record -o out -e page-faults {option} -- true",
    ("symbolize", "--exe"): "symbolize {address}",
    ("ctl", "--pid"): "ctl status",
    ("ctl", "--socket"): "ctl status",
    ("ctl", "ACTION"): "ctl {option} --socket {socket}",
    ("profile", "--min-share"): f"profile {SPLIT} --tree",
    ("profile", "--source-dir"): f"profile {SPLIT} --annotate leaf",
    ("profile", "--span"): f"profile {TREE} --process GcLoad",
    ("export", "--span"): f"export {TREE} --process GcLoad --format folded",
    ("report", "--span"): f"report {TREE} --process GcLoad -o -",
    ("diff", "--process"): f"diff {GC} {GC}",
    ("check", "--min"): f"check {SPLIT} --max gc.collections=9",
}
VALUES = {
    "--annotate": "leaf",
    "--baseline": "formats/1/baseline.json",
    "--budget": "formats/1/budget.toml",
    "--callees": "driver",
    "--callers": "leaf",
    "--cap": "0",
    "--debug-dir": "inputs",
    "--duration": "30s",
    "--exe": "{program}",
    "--focus": "light",
    "--frequency": "99",
    "--from": "100ms",
    "--grep": "leaf",
    "--ignore": "'heavy|Map'",
    "--keep": "2",
    "--max": "gc.collections=9",
    "--max-decrease": "gc.collections=100%",
    "--max-increase": "gc.collections=10%",
    "--min": "gc.collections=1",
    "--min-share": "50%",
    "--only": "true",
    "--output": "out",
    "--period": "10",
    "--pid": "{pid}",
    "--rotate-size": "1MiB",
    "--rts": "-A2m",
    "--save-baseline": "out",
    "--socket": "socket",
    "--source-dir": "inputs",
    "--span": "churn",
    "--table": "summary",
    "--thread": "1",
    "--to": "100ms",
    "--top": "1",
    "--type": "'gc_*'",
}
STATUSES = [
    "--version",
    "--help",
    "help profile",
    "",
    "nonsense",
    "info --nonsense",
    f"info {GC} --format xml",
    f"info {GC} --from 2s --to 1s",
    "info absent",
    "info inputs/Split.hs",
    f"info {GC} -o no/such/folder",
    *(f"{command} {PARTIAL}{flag}" for command in [*REPORTS, "decode", "cut", "merge"] for flag in ["", " --strict"]),
    f"check {GC} --max gc.collections=1",
    f"check {GC} --max gc.gc_cpu_ns=1s",
    f"check {GC} --max gc.nonsense=1",
    f"check {PARTIAL} --min info.events=1",
    f"check {PARTIAL} --min info.events=1 --allow-partial",
    f"diff {SPLIT} {GC} --max-increase gc.collections=1",
    f"diff {PARTIAL} {GC}",
    "record -o out -- sh -c 'exit 7'",
    "record -o out -- sh -c 'kill -9 $$'",
    "record -o no/such/folder -- true",
    "record -o out -- inputs/Split.hs",
    "record -o out -- ./absent",
    "ctl status --socket absent",
]


def value_for(command, option):
    if option == "--process":
        line = f"info {BASES[command].split()[1]} --format json"
        return str(json.loads(interface.attempt(line).stdout)["processes"][0]["pid"])
    return "{socket}" if (command, option) == ("ctl", "--socket") else VALUES[option]


def uses_of(command, option, about):
    """Command lines with each spelling and choice, their statuses, and whether the option changes the output."""
    base = OTHER_BASES.get((command, option), BASES[command])
    base += "" if "{option}" in base else " {option}"
    values = about["choices"] or [value_for(command, option) if about["takes_value"] else ""]
    spellings = [option, *filter(None, [about["letter"]])] if option.startswith("-") else [""]
    without = " ".join(base.replace("{option}", "").split())
    for spelling in spellings:
        for value in values:
            line = " ".join(base.replace("{option}", f"{spelling} {value}").split())
            done = interface.attempt(line)
            use = {"line": line, "status": done.returncode}
            if command not in ("record", "ctl") and done.stdout != interface.attempt(without).stdout:
                use["differs_from"] = without
            yield use


def describe_commands():
    described = {}
    for command in interface.commands():
        options = interface.options(command)
        uses = [use for name, about in options.items() if name != "--help" for use in uses_of(command, name, about)]
        described[command] = {"options": options, "uses": uses}
    return described


def report_lines():
    for command, view in VIEWS.items():
        yield from (f"{command} {log} {view}".strip() for log in LOGS)
    yield "timings logs/ghc-compile-link-timings-ghc9.6.6.out.txt --spans"
    for view in ["--callers leaf", "--callees driver", "--annotate leaf -d inputs"]:
        yield f"profile {SPLIT} {view}"
    yield f"check {SPLIT} --list"
    yield f"check {SPLIT} --budget formats/1/budget.toml --max gc.collections=0 --max heap.peak_bytes=1"
    yield f"diff formats/1/baseline.json {TREE} --budget formats/1/budget.toml"
    yield f"diff formats/1/baseline.json {TREE} --process GcLoad"
    yield "timings logs/ghc-compile-j2-timings-ghc9.6.6.eventlog.gz"
    yield f"diff {BUILD_LOG} {HEAP}"
    yield "symbolize --exe {program} {address} 1"
    yield from (f"ctl {action} --socket {{socket}}" for action in ["status", "start", "stop", "rotate"])


def describe_json():
    """Keeps of each command line the paths and types that no earlier one of its command has shown."""
    lines = [f"{line} --format json" for line in report_lines()]
    lines += [f"decode {log} --stacks --format json" for log in [*EVERY_EVENT, *LOGS]]
    lines += [f"check {log} --allow-partial --save-baseline -" for log in LOGS]
    lines += [f"export {SPLIT} --format speedscope", f"export {TREE} --format trace"]
    described, seen = {}, set()
    for line in lines:
        command = line.split()[0]
        # Of a duplicate key, a user's parser saw the last value.
        types = interface.json_types(line, json.loads)
        new = {path: names for path, names in types.items() if (command, path, names) not in seen}
        seen |= {(command, path, names) for path, names in new.items()}
        if new:
            described[line] = new
    return described


def describe_csv():
    described, seen = {}, set()
    for line in [*report_lines(), f"decode {SPLIT}", f"decode {SPLIT} --stacks"]:
        tables = re.search(r"choose from (.*)", interface.attempt(f"{line} --table nonsense").stderr.decode())
        for flag in ["", *(f" --table {table}" for table in (tables[1].split(", ") if tables else []))]:
            columns = interface.csv_columns(f"{line}{flag} --format csv")
            if (key := (line.split()[0], flag, *columns)) not in seen:
                seen.add(key)
                described[f"{line}{flag} --format csv"] = columns
    return described


def describe_metrics():
    """Keeps every figure of a report, and every column of the first two rows of each table."""
    described, kinds = {}, []
    for log in LOGS:
        for name, unit in interface.metric_units(log).items():
            parts = name.split(".")
            kind = (*parts[:2], parts[-1])
            if kinds.count(kind) < 2:
                kinds.append(kind)
                described.setdefault(log, {})[name] = unit
    return described


def describe_library():
    """The headers, and the id, name and typed fields of each event."""
    text = "".join(path.read_text() for path in sorted((ROOT / "include").rglob("*.hpp")))
    found = re.findall(r"^struct (\w+)(?: : (\w+))? \{\n(.*?)^\};", text, re.M | re.S)
    structs = {name: (base, body) for name, base, body in found}

    def fields(name):
        base, body = structs[name]
        own = re.findall(r"^  (?!static)(\w[\w:<>, ]*) (\w+)(?:\{\})?;", body, re.M)
        return {**(fields(base) if base else {}), **{field: kind for kind, field in own}}

    events = {}
    for name, (_, body) in structs.items():
        if info := re.search(r'info\{(\d+), "(\w+)"', body):
            events[name] = {"id": int(info[1]), "name": info[2], "fields": fields(name)}
    return {"headers": interface.public_headers(ROOT / "include"), "events": events}


def as_text(value, levels):
    """JSON with a line for each member of the outer levels."""
    if not levels or not value or not isinstance(value, (dict, list)):
        return json.dumps(value)
    if isinstance(value, list):
        ends, members = "[]", [as_text(item, levels - 1) for item in value]
    else:
        ends, members = "{}", [f"{json.dumps(key)}: {as_text(item, levels - 1)}" for key, item in value.items()]
    return ends[0] + ("\n" + ",\n".join(members)).replace("\n", "\n  ") + "\n" + ends[1]


def main(release):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["TMPDIR"] = folder
        link_stored_files(release)
        for name, value, levels in [
            ("commands", describe_commands(), 3),
            ("statuses", {line: interface.attempt(line).returncode for line in STATUSES}, 1),
            ("json", describe_json(), 2),
            ("csv", describe_csv(), 1),
            ("metrics", describe_metrics(), 2),
            ("library", describe_library(), 2),
        ]:
            with open(release / f"{name}.json", "x") as file:
                print(as_text(value, levels), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
