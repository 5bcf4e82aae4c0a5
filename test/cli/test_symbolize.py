import os
import re
import shutil
from pathlib import Path

import pytest

from support import LOGS, PROGRAMS, events, evtool, haskell, known, native, record, report, run


def symbols(binary):
    found = re.findall(r"^(\w+) (\w+) \w (\S+)$", run("nm", "-S", binary).stdout, re.M)
    return {name: (int(address, 16), int(size, 16)) for address, size, name in found}


def resolve(binary, *addresses):
    return report("symbolize", "--exe", binary, *map(hex, addresses))["addresses"]


def hottest(path):
    return report("profile", path)["functions"][0]


def test_haskell_addresses():
    program = haskell("Split", "-g")
    table = symbols(program)
    heavy, runtime, nowhere = resolve(program, table["Main_zdwheavy_info"][0] + 1, table["evacuate"][0], 1)
    assert (heavy["function"], heavy["module"], heavy["file"], heavy["line"]) == (
        "Main.heavy",
        "Main",
        str(program.with_suffix(".hs")),
        10,
    )
    assert (runtime["function"], runtime["module"], runtime["line"]) == ("evacuate", None, None)
    assert [nowhere[key] for key in ["address", "function", "module", "file", "line"]] == ["0x1"] + [None] * 4


def test_a_gap_between_symbols_is_unknown():
    program = haskell("Split")
    before_worker = symbols(program)["Main_zdwleaf_info"][0] - 40
    assert not any(start <= before_worker < start + size for start, size in symbols(program).values())
    assert resolve(program, before_worker)[0]["function"] is None


def test_addresses_on_stdin():
    program = haskell("Split", "-g")
    address = symbols(program)["Main_zdwlight_info"][0]
    found = report("symbolize", "--exe", program, input=f"\ufeff{address:#x}\r\n\r\n  {address:016X}, {address:x}\n")
    assert [row["function"] for row in found["addresses"]] == ["Main.light"] * 3
    assert "line 2" in evtool("symbolize", "--exe", program, input="10\nmain\n", status=2).stderr
    evtool("symbolize", "--exe", PROGRAMS / "Split.hs", "10", status=3)


@pytest.mark.parametrize("debug", ["-gdwarf-4", "-gdwarf-5", "-gz"])
def test_cpp_in_a_shared_library_of_a_pie(debug):
    library = native("liborbit.so", "native.cpp", "-g", debug, "-DLIBRARY", "-shared", "-fPIC")
    done = record(native("orbit", "native.cpp", "-pie", "-fPIE", library))
    assert "no GHC runtime" in done.stderr
    found = hottest("out.eventlog")
    assert (found["name"], Path(found["file"]).name) == ("geometry::orbit(long)", "native.cpp")
    sample = events("out.eventlog", "--type", "sample", "--grep", "orbit")[0]
    assert run("addr2line", "-e", library, sample["address"]).stdout.split()[0] == f"{sample['file']}:{sample['line']}"


def test_compressed_lines_of_a_library_that_hardly_ran_wait_for_symbolize():
    library = native("liborbit.so", "native.cpp", "-g", "-gz", "-DLIBRARY", "-shared", "-fPIC")
    record(native("orbit", "native.cpp", "-pie", "-fPIE", library), flags=["-F", "30"])
    assert [hottest("out.eventlog")[key] for key in ["name", "file"]] == ["geometry::orbit(long)", None]
    evtool("symbolize", "out.eventlog", "-o", "named.eventlog")
    assert Path(hottest("named.eventlog")["file"]).name == "native.cpp"


@pytest.mark.parametrize("route", ["build-id", "folder", "debuglink", "exe", "binary-gone"])
def test_naming_a_log_again(route):
    program = haskell("Split", "-g")
    run("strip", program, "-o", "split")
    record("./split")
    assert hottest("out.eventlog")["name"].startswith("<local")
    build_id = re.search(r"Build ID: (\w\w)(\w+)", run("readelf", "-n", "split").stdout)
    debug = Path(
        {"build-id": f"d/.build-id/{build_id[1]}/{build_id[2]}.debug", "debuglink": ".debug/x"}.get(route, "d/any-name")
    )
    debug.parent.mkdir(parents=True)
    run("objcopy", "--only-keep-debug", program, debug)
    if route == "debuglink":
        run("objcopy", f"--add-gnu-debuglink={debug}", "split")
    if route == "binary-gone":
        os.remove("split")
    flags = {"debuglink": [], "exe": ["--exe", program]}.get(route, ["--debug-dir", "d"])
    evtool("symbolize", "out.eventlog", *flags, "-o", "named.eventlog")
    assert (hottest("named.eventlog")["name"], hottest("named.eventlog")["line"] in (6, 7)) == ("Main.leaf", True)
    assert events("named.eventlog", "--type", "gc_*,run_thread") == events("out.eventlog", "--type", "gc_*,run_thread")


def test_another_build_is_refused():
    shutil.copy(haskell("Split", "-g"), "split")
    record("./split")
    assert "build id" in evtool("symbolize", "out.eventlog", "--exe", known("-g"), "-o", "no", status=3).stderr
    assert not Path("no").exists()
    shutil.copy(known("-g"), "split")
    assert "refused" in evtool("symbolize", "out.eventlog", "-o", "same").stderr
    # The system's libraries are still the recorded ones, so their frames may gain lines.
    before, after = (events(log, "--type", "sample", "--stacks") for log in ["out.eventlog", "same"])
    own = [i for i, sample in enumerate(before) if sample.get("binary") == os.path.abspath("split")]
    assert len(own) > 100 and len(after) == len(before)
    assert [after[i] for i in own] == [before[i] for i in own]


def test_source_edited_after_the_build_is_not_believed():
    shutil.copy(PROGRAMS / "Split.hs", ".")
    run("ghc", "-O", "-g", "Split.hs")
    Path("Split.hs").write_text("impostor = 1\n" * 20)
    record("./Split")
    assert hottest("out.eventlog")["name"] == "Main.leaf"


def test_a_binary_without_a_build_id_is_not_taken_on_trust():
    shutil.copy(haskell("Split", "-g", "-optl-Wl,--build-id=none"), "split")
    record("./split")
    shutil.copy(known("-g", "-optl-Wl,--build-id=none"), "split")
    assert "no build id" in evtool("symbolize", "out.eventlog", "-o", "same").stderr
    assert hottest("same") == hottest("out.eventlog")


def test_neither_the_program_nor_the_addresses_are_replaced():
    shutil.copy(haskell("Split", "-g"), "split")
    Path("addresses").write_text("0x1000\n")
    with open("addresses") as addresses:
        evtool("symbolize", "--exe", "split", "-o", "addresses", stdin=addresses, status=2)
    evtool("heap", LOGS / "heap-hi-ipe-ghc9.6.6.eventlog", "--exe", "split", "-o", "split", status=2)
    assert Path("addresses").read_text() == "0x1000\n" and Path("split").read_bytes().startswith(b"\x7fELF")
