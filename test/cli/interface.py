"""Observes evtool's interface as plain data, both to store it at a release and to compare with it later."""
import csv
import io
import re
import shlex
import subprocess
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from support import EVTOOL, evtool, haskell, parse_json, run, running

JSON_TYPES = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "string"}
JSON_TYPES |= {list: "array", dict: "object"}


@contextmanager
def words_of(line):
    """The arguments in a stored command line, with what its placeholders stand for."""
    if "{program}" in line:
        program = haskell("Split", "-g")
        address = re.search(r"(\w+) . Main_zdwheavy_info", run("nm", program).stdout)[1]
        line = line.replace("{program}", shlex.quote(str(program))).replace("{address}", address)
    if "{pid}" not in line and "{socket}" not in line:
        yield shlex.split(line)
        return
    recorder = [EVTOOL, "record", "-o", "served.eventlog", *(["--socket", "socket"] if "{socket}" in line else [])]
    with running(*(recorder if line.startswith("ctl") else []), "cat") as process:
        print("ready", file=process.stdin)
        assert process.stdout.readline() == "ready\n"
        yield shlex.split(line.replace("{pid}", str(process.pid)).replace("{socket}", "socket"))
        process.communicate(timeout=60)


def attempt(line):
    with words_of(line) as words:
        return subprocess.run([EVTOOL, *words], stdin=subprocess.DEVNULL, capture_output=True, timeout=600)


def commands():
    return re.findall(r"^  ([a-z][a-z-]+)  ", evtool("--help").stdout, re.M)


def options(command):
    """Each option in a command's help, with its letter, whether it takes a value, and its choices."""
    found = {}
    pattern = r"^ +(?:(-\w), ?)?(--[a-z-]+|[A-Z]+(?=.*:\{))(?: ([A-Z][^\s:]*))? ?(?::\{(.*?)\})?"
    for letter, name, value, choices in re.findall(pattern, evtool(command, "--help").stdout, re.M):
        found[name] = {"letter": letter, "takes_value": bool(value), "choices": choices.split(",") if choices else []}
    return found


def json_types(line, parse=parse_json):
    """The types at each path of a command's JSON. The paths of an event begin with its type."""
    types = defaultdict(set)

    def visit(path, value):
        types[path].add(JSON_TYPES[type(value)])
        if isinstance(value, list):
            for item in value:
                visit(f"{path}[]", item)
        elif isinstance(value, dict):
            for key, item in value.items():
                # The rows of a baseline are named by the log, and all have the same keys.
                visit(f"{path}.{'*' if path.endswith('.rows') else key}", item)

    text = attempt(line).stdout.decode()
    if line.startswith("decode"):
        for event in map(parse, text.splitlines()):
            visit(event["type"], event)
    else:
        visit("", parse(text))
    return {path: "|".join(sorted(names)) for path, names in types.items()}


def csv_columns(line):
    return next(csv.reader(io.StringIO(attempt(line).stdout.decode())))


def metric_units(log):
    rows = parse_json(evtool("check", log, "--list", "--allow-partial", "--format", "json").stdout)["metrics"]
    return {row["name"]: row["unit"] for row in rows}


def public_headers(include):
    return sorted(str(path.relative_to(include)) for path in Path(include).rglob("*.hpp"))
