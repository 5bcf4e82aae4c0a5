import struct

import pytest

from logs import VARIABLE, block, create, fixed, log, message, start, stop, strings, variable
from support import LOGS, evtool, haskell, named, own_logs, record, report, rts_statistics, truth_of


@pytest.mark.stored
def test_sparks_and_tasks_equal_the_rts():
    path = LOGS / "sparks-N2-mr-ghc9.6.6.eventlog"
    threads, truth = report("threads", path), rts_statistics(truth_of(path, "rts-*"))
    assert threads["sparks"] == {
        key: truth["sparks_" + key.replace("created", "count")]
        for key in ["created", "converted", "dud", "overflowed", "gcd", "fizzled"]
    }
    assert threads["tasks"]["created"] >= truth["task_count"]


@pytest.mark.stored
@pytest.mark.parametrize("path", [p for p in own_logs() if p.name.startswith("gc-")], ids=lambda path: path.name)
def test_totals_add_up(path):
    threads = report("threads", path)
    for cap in threads["capabilities"]:
        assert cap["running_ns"] + cap["gc_ns"] + cap["idle_ns"] == threads["elapsed_ns"]
    for table in ["capabilities", "threads", "groups"]:
        assert sum(row["running_ns"] for row in threads[table]) == threads["running_ns"]
    if len(threads["capabilities"]) == 1:
        assert threads["capabilities"][0]["gc_ns"] == report("gc-report", path)["gc_elapsed_ns"]


@pytest.mark.stored
def test_throwto_and_a_run_that_never_stops():
    path = log(block(0, start(100, 1), stop(300, 1, 18), create(300, 2), start(400, 3), message(900, "end")))
    threads = named(report("threads", path)["threads"], "id")
    assert [threads[n]["running_ns"] for n in (1, 2, 3)] == [200, 0, 500]
    assert threads[1]["blocked_on"] == "throwto"


@pytest.mark.stored
def test_waiting_migration_and_windows():
    path = log(
        block(
            0,
            create(10, 1),
            variable(44, 10, struct.pack(">I", 1) + b"worker 12"),
            start(20, 1),
            stop(50, 1, 7),
            fixed(8, 100, "IH", 1, 0),
            fixed(4, 110, "IH", 1, 1),
            fixed(9, 120),
            fixed(10, 150),
        ),
        block(1, start(200, 1), stop(260, 1, 5)),
    )
    whole = report("threads", path)
    keys = ["running_ns", "runnable_ns", "gc_ns", "blocked_on_mvar_ns", "migrations", "label"]
    assert [whole["threads"][0][key] for key in keys] == [90, 80, 30, 50, 1, "worker 12"]
    assert (whole["delays"][0]["delay_ns"], whole["delays"][0]["cap"], whole["groups"][0]["name"]) == (
        70,
        1,
        "worker #",
    )
    part = report("threads", path, "--from", "40ns", "--to", "130ns")
    assert [part["threads"][0][key] for key in keys[:4]] == [10, 20, 10, 50]


def spans(*blocks, flags=()):
    return {
        name: (s["count"], s["total_ns"], s["self_ns"])
        for name, s in named(report("threads", log(*blocks), *flags)["spans"]).items()
    }


@pytest.mark.stored
def test_spans_pair_per_thread():
    first = block(0, start(1, 1), message(1000, "START req"), message(4000, "STOP req"))
    second = block(1, start(1, 2), message(1500, "START req"), message(3500, "STOP req"))
    [req] = report("threads", log(first, second))["spans"]
    assert (req["count"], req["p50_ns"], req["max_ns"]) == (2, 2000, 3000)


@pytest.mark.stored
def test_spans_nest_clip_and_cross_threads():
    nested = block(
        0,
        start(1, 1),
        message(10, "START a"),
        message(20, "START 7 b"),
        message(50, "STOP 7 b"),
        message(100, "STOP a"),
    )
    assert spans(nested) == {"a": (1, 90, 60), "b": (1, 30, 30)}
    assert spans(nested, flags=["--from", "40ns", "--to", "70ns"]) == {"a": (1, 30, 20), "b": (1, 10, 10)}
    handed_over = [
        block(0, start(1, 1), message(10, "START job")),
        block(1, start(1, 2), message(5, "STOP job"), message(70, "STOP job"), message(99, "end")),
    ]
    assert spans(*handed_over) == {"job": (1, 60, 60)}


@pytest.mark.stored
def test_ticky_counters():
    samples = [fixed(211, n, "QQQQ", 5, 10, 32, 0) for n in (1, 2)]
    definition = variable(210, 3, struct.pack(">QH", 5, 1) + strings("i", "Main.go"))
    [row] = report("threads", log(block(0xFFFF, *samples, definition), more={210: VARIABLE, 211: 32}))["ticky"]
    assert (row["name"], row["entries"], row["alloc_bytes"]) == ("Main.go", 20, 64)


def test_a_lock_convoy_is_found():
    record(haskell("Convoy", "-threaded"), flags=["--rts", "-N2"])
    threads = report("threads", "out.eventlog")
    assert "worker #" in threads["verdict"] and "contention" in threads["verdict"]
    assert named(threads["spans"])["order"]["count"] == 4800


@pytest.mark.stored
def test_missing_trace_classes_are_said():
    source = LOGS / "gc-par-N2-ghc9.0.2.eventlog"
    evtool("cut", source, "--type", "*_thread", "-o", "no-gc")
    assert {(cap["gc_ns"], cap["idle_ns"]) for cap in report("threads", "no-gc")["capabilities"]} == {(None, None)}
    assert report("gc-report", "no-gc")["collections"] is None
    evtool("cut", source, "--type", "user_msg", "-o", "no-threads")
    assert "paired by capability" in str(report("threads", "no-threads")["notes"])
    assert "paired by capability" not in str(report("threads", source)["notes"])


@pytest.mark.stored
@pytest.mark.statistical
def test_labels_and_spans_past_counting_still_add_up():
    def job(n):
        name, time = "".join(chr(97 + n // 26**place % 26) for place in range(4)), 1000 * n
        label = variable(44, time, struct.pack(">I", n) + name.encode())
        spans = message(time + 1, f"START {name}") + message(time + 11, f"STOP {name}")
        return create(time, n) + label + start(time, n) + spans + stop(time + 100, n, 5)

    found = report("threads", log(*(block(0, *map(job, range(n, n + 100))) for n in range(1, 60001, 100))))
    assert sum(group["threads"] for group in found["groups"]) == 60000 and "(other labels)" in named(found["groups"])
    assert len(found["spans"]) == 60000 and {(s["count"], s["p99_ns"]) for s in found["spans"]} == {(1, 10)}
