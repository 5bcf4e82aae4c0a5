"""Broken, odd and hostile logs, for every command."""
import csv
import gzip
import io
import resource
import struct
from pathlib import Path

import pytest

from logs import (
    AWKWARD,
    END,
    VARIABLE,
    block,
    fixed,
    header,
    log,
    marker,
    message,
    save,
    start,
    stop,
    strings,
    ticks,
    variable,
    create,
    awkward_log,
)
from support import FORMATS, REPORTS, events, evtool, messages, parse_json, report, run

pytestmark = pytest.mark.stored
READERS = [[name] for name in [*REPORTS, "decode"]] + [[name, "-o", "o"] for name in ["cut", "merge", "report"]]
READERS += [["export", "--format", form] for form in ["folded", "trace"]]
THREE_BLOCKS = [block(0, *ticks(n, n + 10)) for n in (10, 20, 30)]


def names(*ranges):
    return [f"tick {n}" for numbers in ranges for n in numbers]


def assert_partial(path, offset):
    for command in READERS:
        assert f"offset {offset}:" in evtool(*command, path).stderr
        evtool(*command, path, "--strict", status=3)
    for name in REPORTS:
        assert report(name, path)["complete"] is False
        assert "Partial" in evtool(name, path).stdout
    assert report("info", path)["problems"][0]["offset"] == offset
    for gate in [["check", path, "--min", "info.events=1"], ["diff", path, path]]:
        assert report(*gate, status=3)["passed"] is False
        assert report(*gate, "--allow-partial")["passed"] is True


def test_cut_inside_an_event():
    data = header() + b"".join(THREE_BLOCKS)
    path = save(data[:-4])
    assert messages(path) == names(range(10, 39))
    assert_partial(path, len(data) - len(ticks(39, 40)[0]))


@pytest.mark.parametrize(
    "garbage", [b"\x7f\x19", b"\xff\xff", bytes(38), b"\0\x13" + b"\x77" * 8, b"\0\x13" + bytes(7) + b"\x01\xff\xf0"]
)
def test_reading_resumes_after_damage(garbage):
    data = header() + b"".join(THREE_BLOCKS) + END
    at = data.index(ticks(24, 25)[0])
    path = save(data[:at] + garbage + data[at + len(garbage) :])
    assert messages(path) == names(range(10, 24), range(30, 40))
    assert_partial(path, at)
    assert "114 bytes lost" in report("info", path)["problems"][0]["message"]


def test_bytes_missing_from_a_block():
    data = header() + b"".join(THREE_BLOCKS) + END
    path = save(data.replace(b"".join(ticks(24, 27)), b""))
    assert messages(path) == names(range(10, 24), range(27, 40))
    assert report("info", path)["complete"] is False


def test_marker_before_the_header():
    path = save(block(0xFFFF) + header() + b"".join(THREE_BLOCKS) + END)
    assert messages(path) == names(range(10, 40))
    assert report("info", path)["complete"]


@pytest.mark.parametrize("seam", [END, b"", END + block(0xFFFF)])
def test_restart_with_another_header(seam):
    second = header({51: 20}) + block(0, *ticks(20, 30), fixed(51, 40000, "IQQ", 0, 7, 9))
    path = save(header() + THREE_BLOCKS[0] + seam + second + END)
    assert messages(path) == names(range(10, 30))
    assert report("info", path)["complete"]
    evtool("cut", path, "-o", "again")
    assert events("again") == events(path)
    assert "tick 29" in run("ghc-events", "show", "again").stdout


def test_a_newer_ghc_survives_a_rewrite():
    live, unknown = fixed(51, 10, "IQQ", 0, 4096, 7), fixed(777, 20) + b"abc"
    path = log(block(0, live, unknown, message(30, "after")), more={51: 20, 777: 3})
    first, second, third = events(path)
    assert (first["bytes"], third["text"]) == (4096, "after")
    assert (second["type"], second["id"], second["payload"]) == ("unknown", 777, b"abc".hex())
    for command in ["cut", "merge"]:
        evtool(command, path, "-o", "again")
        assert live + unknown in Path("again").read_bytes()


@pytest.mark.parametrize("excess", [0, 1])
def test_ipe_length_may_be_one_too_many(excess):
    payload = struct.pack(">Q", 0x1234) + strings("s1_info", "21", "Int", "f", "Main", "A.hs:1:2")
    entry = fixed(169, 5, "H", len(payload) + excess) + payload
    path = log(block(0, entry, entry, message(9, "after")), block(0, entry), more={169: VARIABLE})
    assert [e.get("location") for e in events(path, "--strict")] == ["A.hs:1:2"] * 3 + [None]


def test_backdated_gc_end_is_sorted():
    path = log(block(0, fixed(9, 10), message(30, "stats"), fixed(10, 20)), block(1, message(15, "x")))
    assert [e["time_ns"] for e in events(path)] == [10, 15, 20, 30]
    assert [e["time_ns"] for e in events(path, "--order", "file")] == [10, 30, 20, 15]


def test_malformed_payload_is_shown_and_reported():
    path = log(block(0, variable(44, 5, b"x"), message(9, "after")))
    assert [e["type"] for e in events(path)] == ["unknown", "user_msg"]
    assert "malformed" in report("info", path)["problems"][0]["message"]


def test_awkward_text_stays_text():
    path = log(block(0, *(message(10 + i, text) for i, text in enumerate(AWKWARD))))
    assert messages(path) == [text.decode(errors="replace") for text in AWKWARD]
    assert len(evtool("decode", path).stdout.splitlines()) == 8
    rows = list(csv.DictReader(io.StringIO(evtool("decode", path, "--format", "csv").stdout)))
    assert [row["text"] for row in rows[3:5]] == ['a,"b";c', "'=1+1"]
    assert len(rows) == 8


@pytest.mark.parametrize("command", ["decode", *REPORTS])
def test_awkward_names_are_inert_in_every_report(command):
    path = awkward_log()
    flags = [] if command == "decode" else ["--all", "--top", "0"]
    out = {form: evtool(command, path, "--format", form, *flags).stdout for form in FORMATS}
    assert not any("\x1b" in text for text in out.values())
    assert "<b>" not in out["markdown"] and "a|b" not in out["markdown"]
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(out["csv"])) for cell in row)
    assert parse_json(out["json"] if command != "decode" else out["json"].splitlines()[0])


def test_no_events():
    path = log()
    for command in [*REPORTS, "decode"]:
        done = evtool(command, path)
        assert "nothing to show" in done.stdout + done.stderr
    gc = report("gc-report", path)
    assert (gc["collections"], gc["allocated_bytes"], gc["max_pause_ns"]) == (None, None, None)


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        ((header() + END).replace(b"\n", b"\r\n"), "line-end translation"),
        (b"", "empty"),
        (b"\x7fELF" + bytes(50), "evtool record"),
        (b"\xfd7zXZ\0", "xz -dc"),
        (header()[:100], "offset"),
        (bytes(5 << 20), "not a GHC eventlog"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_log(data, cause):
    for command in READERS:
        done = evtool(*command, save(data), status=3)
        assert cause in done.stderr and "test.eventlog" in done.stderr and not done.stdout
    assert [path.name for path in Path().iterdir()] == ["test.eventlog"]


def test_damaged_compression_is_partial():
    packed = gzip.compress(header() + block(0, *ticks(0, 20000)) + END)
    assert report("info", save(packed[: len(packed) // 2]))["events"] > 5000
    wrong_checksum = report("info", save(packed[:-6] + b"xx" + packed[-4:]))
    assert (wrong_checksum["events"], wrong_checksum["complete"]) == (20000, False)


def test_a_later_recording_format_is_refused():
    opening = variable(1000, 0, struct.pack(">I", 2) + strings("9") + bytes(9))
    path = log(block(0xFFFF, opening), block(0, *ticks(0, 3)), more={1000: VARIABLE})
    assert "newer evtool" in evtool("info", path, status=3).stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "data",
    [
        b"hdrbhetbetb\0" + struct.pack(">HHI", 0, 4, 0xFFFFFFFF),
        header({n: 0 for n in range(300, 6000)}),
        header({n: 0 for n in range(300, 400)}, descriptions={n: bytes(60000) for n in range(300, 400)}),
        b"".join(header({300: n}) + END for n in range(20)),
    ],
    ids=["description", "types", "header", "restarts"],
)
def test_limits_are_refused_in_little_memory(data):
    assert "limit" in evtool("info", save(data), status=3, preexec_fn=limit_memory).stderr


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))


@pytest.mark.unsanitized
def test_a_size_limit_does_not_size_an_allocation():
    text = '{"cost_centres": [{"id": 1, "label": "MAIN"}], "profile": {"id": 1, "ticks": 7}}'
    assert report("profile", "-", input=text, preexec_fn=limit_memory)["samples"] == 7


@pytest.mark.unsanitized
def test_stated_sizes_do_not_size_allocations():
    huge_block = fixed(18, 0, "IQH", 0xFFFFFFFF, 9, 65534) + start(1, 0xFFFFFFFF) + fixed(9, 2)
    for command in READERS:
        assert "cut short" in evtool(*command, save(header() + huge_block), preexec_fn=limit_memory).stderr


@pytest.mark.parametrize(
    "body, complaint",
    [
        ([start(1, 1), start(2, 2)], "while thread 1 runs"),
        ([start(1, 1), stop(2, 2)], "not running"),
        ([start(1, 1), stop(2, 1, 5), start(3, 1)], "after it finished"),
        ([create(1, 1), create(2, 1)], "created twice"),
        ([fixed(9, 1), fixed(9, 2)], "before the last one ended"),
        ([fixed(10, 1)], "without having started"),
        ([fixed(45, 1, "H", 0), fixed(46, 2, "H", 0), start(3, 1)], "after it was deleted"),
        ([fixed(45, 1, "H", 1), start(3, 1)], "never created"),
    ],
)
def test_validate_finds_nonsense(body, complaint):
    path = log(block(0, marker(1, "m"), *body))
    assert report("info", path)["problems"] == []
    [problem] = report("info", path, "--validate")["problems"]
    assert complaint in problem["message"]
    assert Path(path).read_bytes()[problem["offset"] :].startswith(body[-1])
