"""What users stored with a release opens whole."""
import gzip

import pytest

from support import ROOT, events, parse_json, report

released = pytest.mark.parametrize("folder", sorted((ROOT / "test/formats").glob("[0-9]*")), ids=lambda path: path.name)


@released
def test_a_recording_keeps_every_event_and_field(folder):
    then = [parse_json(line) for line in gzip.open(folder / "Split.jsonl.gz")]
    now = events(folder / "Split.eventlog", "--order", "file", "--strict")
    assert len(now) == len(then)
    for old, new in zip(then, now):
        assert old.items() <= new.items()


@released
def test_a_baseline_and_a_budget_still_fit_their_recording(folder):
    diff = report("diff", folder / "baseline.json", folder / "Split.eventlog", "--budget", folder / "budget.toml")
    assert [row["result"] for row in diff["limits"]] == ["ok"] * 5
    assert diff["repeatable"] == []
