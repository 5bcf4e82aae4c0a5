"""Whatever a release offered on the command line still works. Additions pass."""
from functools import cache

import pytest

import interface
from support import RELEASES, evtool, link_stored_files, parse_json


def stored(release, name):
    return parse_json((release / f"{name}.json").read_text())


def by_command(name):
    """A test for each release and command, with the stored command lines and what they gave."""
    cases = {}
    for release in RELEASES:
        for line, value in stored(release, name).items():
            cases.setdefault((release, line.split()[0]), {})[line] = value
    params = [pytest.param(key[0], then, id=f"{key[0].name}-{key[1]}") for key, then in cases.items()]
    return pytest.mark.parametrize("release, then", params)


each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def stored_files(own_folder, release):
    link_stored_files(release)


@by_command("commands")
def test_options_are_still_offered_and_still_act(release, then):
    [(command, about)] = then.items()
    assert command in interface.commands()
    offered = interface.options(command)
    for name, old in about["options"].items():
        new = offered[name]
        assert old["letter"] in ("", new["letter"]) and old["takes_value"] == new["takes_value"], name
        assert set(old["choices"]) <= set(new["choices"]), name
    attempt = cache(interface.attempt)
    for use in about["uses"]:
        done = attempt(use["line"])
        assert done.returncode == use["status"], (use["line"], done.stderr)
        if "differs_from" in use:
            assert done.stdout != attempt(use["differs_from"]).stdout, use["line"]


@each_release
def test_exit_statuses(release):
    then = stored(release, "statuses")
    assert {line: interface.attempt(line).returncode for line in then} == then


@by_command("json")
def test_json_keys_keep_their_types(release, then):
    for line, paths in then.items():
        now = interface.json_types(line)
        assert [path for path in paths if path not in now] == [], line
        for path, names in paths.items():
            old, new = set(names.split("|")), set(now[path].split("|"))
            # A figure that was unknown may become known, but none may change its type or become unknown.
            assert old == {"null"} or old - {"null"} <= new <= old, (line, path, old, new)


@by_command("csv")
def test_csv_columns_keep_their_places(release, then):
    assert {line: interface.csv_columns(line)[: len(columns)] for line, columns in then.items()} == then


@each_release
def test_metrics_keep_their_names_and_units(release):
    for log, then in stored(release, "metrics").items():
        now = interface.metric_units(log)
        assert {name: now.get(name) for name in then} == then, log
        evtool("check", log, "--allow-partial", *(f"--min={name}=0" for name in then))
