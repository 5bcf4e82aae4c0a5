"""What users stored with a release opens whole."""
import gzip

import pytest

from support import ROOT, events, parse_json, report

released = pytest.mark.parametrize("folder", sorted((ROOT / "test/formats").glob("[0-9]*")), ids=lambda path: path.name)


@released
@pytest.mark.parametrize("log, flags", [("Split.eventlog", ["--strict"]), ("Tree.eventlog.gz", [])])
def test_a_recording_keeps_every_event_and_field(folder, log, flags):
    then = [parse_json(line) for line in gzip.open(folder / (log.split(".")[0] + ".jsonl.gz"))]
    now = events(folder / log, "--order", "file", *flags)
    assert len(now) == len(then)
    for old, new in zip(then, now):
        assert old.items() <= new.items()


@released
def test_a_baseline_and_a_budget_still_fit_their_recording(folder):
    diff = report("diff", folder / "baseline.json", folder / "Split.eventlog", "--budget", folder / "budget.toml")
    assert [row["result"] for row in diff["limits"]] == ["ok"] * 5
    assert diff["repeatable"] == []


@released
def test_a_recording_of_every_measure_keeps_its_reports(folder):
    log = folder / "Tree.eventlog.gz"
    assert len(report("dump", log, "--process", "Deadlock")["deadlocks"]) == 1
    assert report("profile", log, "--wall", "--process", "Deadlock")["wall_ns"] > 0
    assert report("profile", log, "--alloc", "--process", "WordFreq")["allocated_bytes"] > 0
    assert report("heap", log, "--retainers", "--process", "WordFreq")["retainers"]
