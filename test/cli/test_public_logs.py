"""Logs of GHC 6.12 to 9.11, Eden and Mercury, against what ghc-events prints for them."""
import re
import subprocess
from collections import Counter

import pytest

from support import PUBLIC_LOGS, REPORTS, events, evtool, report, run

pytestmark = pytest.mark.public_logs
PRERELEASE = "parfib-2009-prerelease.eventlog"

# ghc-events' wording, with our fields in it. A line may go on after it.
WORDING = {
    "create_thread": "creating thread {thread}",
    "run_thread": "running thread {thread}",
    "stop_thread": "stopping thread {thread} ({status}",
    "migrate_thread": "migrating thread {thread} to cap {new_cap}",
    "thread_wakeup": "waking up thread {thread} on cap {other_cap}",
    "thread_label": 'thread {thread} has label "{text}"',
    "gc_start": "starting GC",
    "gc_end": "finished GC",
    "gc_work": "GC working",
    "gc_idle": "GC idle",
    "gc_done": "GC done",
    "gc_global_sync": "all caps stopped for GC",
    "request_seq_gc": "requesting sequential GC",
    "request_par_gc": "requesting parallel GC",
    "user_msg": "{text}",
    "log_msg": "{text}",
    "user_marker": "marker: {text}",
    "user_binary_msg": "binary message {printable}",
    "capset_create": "created capset {capset} of type {capset_type}",
    "capset_delete": "deleted capset {capset}",
    "capset_assign_cap": "assigned cap {capability} to capset {capset}",
    "capset_remove_cap": "removed cap {capability} from capset {capset}",
    "cap_create": "created cap {capability}",
    "cap_delete": "deleted cap {capability}",
    "startup": "startup: {capabilities} capabilities",
    "rts_identifier": 'capset {capset}: RTS version "{text}"',
    "program_args": "capset {capset}: args: [{args}]",
    "program_env": "capset {capset}: env: [{env}]",
    "osprocess_pid": "capset {capset}: pid {pid}",
    "osprocess_ppid": "capset {capset}: parent pid {pid}",
    "wall_clock_time": "capset {capset}: wall clock time {seconds}s {nanoseconds}ns",
    "task_create": "task {task} created on cap {task_cap} with OS kernel thread {os_thread}",
    "task_delete": "task {task} deleted",
    "spark_counters": "spark stats: {created} created, {converted} converted, {remaining} remaining "
    "({overflowed} overflowed, {dud} dud, {gcd} GC'd, {fizzled} fizzled)",
    "heap_allocated": "allocated on heap capset {capset}: {bytes} total",
    "heap_size": "size of heap capset {capset}: {bytes} bytes",
    "blocks_size": "blocks size of heap capset {capset}: {bytes} bytes",
    "heap_live": "live data in heap capset {capset}: {bytes} bytes",
    "heap_info_ghc": "heap stats for heap capset {capset}: generations {generations}, {max_heap_bytes} bytes "
    "max heap size, {alloc_area_bytes} bytes alloc area size, {megablock_bytes} bytes "
    "mblock size, {block_bytes} bytes block size",
    "gc_stats_ghc": "GC stats for heap capset {capset}: generation {generation}, {copied_bytes} bytes copied, "
    "{slop_bytes} bytes slop, {fragmentation_bytes} bytes fragmentation, {threads} par "
    "threads, {par_max_copied_bytes} bytes max par copied, {par_total_copied_bytes} "
    "bytes total par copied{balanced}",
    "mem_return": "memory returned (mblocks): current({current_megablocks}) needed({needed_megablocks}) "
    "returned({returned_megablocks})",
    "heap_prof_begin": "start heap profiling {profile} at sampling period {period_ns} broken down by {breakdown}",
    "heap_prof_cost_centre": "cost centre {cost_centre} {label} in {module} at {location}",
    "heap_prof_sample_begin": "start heap prof sample {era}",
    "heap_prof_sample_end": "end prof sample {era}",
    "heap_bio_prof_sample_begin": "start heap prof sample {era} at time {sample_time_ns}",
    "heap_prof_sample_string": "heap prof sample {profile}, residency {bytes}, label {label}",
    "heap_prof_sample_cost_centre": "heap prof sample {profile}, residency {bytes}, cost centre stack {stack}",
    "prof_begin": "start time profiling, tick interval {tick_ns}",
    "prof_sample_cost_centre": "cap no {capability}, prof sample {tick}, cost centre stack {stack}",
    "ipe": "Info Table: {table}:{closure_type}:{table_name} - {location}",
    "conc_mark_begin": "concurrent mark began",
    "conc_mark_end": "concurrent mark ended: marked {marked_objects} objects",
    "conc_sweep_begin": "concurrent sweep began",
    "conc_sweep_end": "concurrent sweep ended",
    "conc_sync_begin": "post-mark synchronization began",
    "conc_sync_end": "post-mark synchronization ended",
    "conc_upd_rem_set_flush": "update remembered set flushed by {capability}",
    "nonmoving_heap_census": "nonmoving heap census {block_bytes}: {active_segments} active segments, "
    "{filled_segments} filled segments, {live_blocks} live blocks",
    "nonmoving_pruned_segments": "nonmoving segments pruned: {pruned_segments} pruned segments, {free_segments} free",
    "ticky_counter_begin_sample": "ticky begin counter sample",
    "ticky_counter_sample": "ticky counter sample {counter}: entry count: {entries}, {allocs} allocs, {allocd} allocd",
    "ticky_counter_def": "ticky counter definition {counter}, arity: {arity}, def kinds: {kinds}, "
    "name: {name}, itbl: {table}",
    "version": "compiler version is {text}",
    "program_invocation": "program invocation: {text}",
    "create_machine": "creating machine {machine} at {real_time}",
    "kill_machine": "killing machine {machine}",
    "create_process": "creating process {eden_process}",
    "kill_process": "killing process {eden_process}",
    "assign_thread_to_process": "assigning thread {thread} to process {eden_process}",
    "eden_start_receive": "starting to receive",
    "eden_end_receive": "stop receiving",
    "send_message": "sending message with tag {tag} from process {sender_process}, thread {sender_thread} to "
    "machine {receiver_machine}, process {receiver_process} on inport {receiver_port}",
    "receive_message": "receiving message with tag {tag} at process {receiver_process}, inport {receiver_port} "
    "from machine {sender_machine}, process {sender_process}, thread {sender_thread} "
    "with size {bytes}",
}
CODES = {
    "status": {
        "heap_overflow": "heap overflow",
        "stack_overflow": "stack overflow",
        "yield": "thread yielding",
        "finished": "thread finished",
        "foreign_call": "making a foreign call",
        "blocked_on_mvar": "blocked on an MVar",
        "blocked_on_write": "blocked on I/O write",
        "blocked_on_black_hole": "blocked on black hole",
    },
    "capset_type": {2: "CapsetOsProcess", 3: "CapsetClockDomain"},
    "breakdown": {
        "cost_centre": "cost centre",
        "module": "module",
        "closure_description": "closure description",
        "type": "type description",
        "biography": "biography",
        "closure_type": "closure type",
    },
    "tag": dict(
        enumerate(["Ready", "NewPE", "PETIDS", "Finish", "FailPE", "RFork", "Connect", "DataMes", "Head"], 0x50)
    ),
}


def in_their_words(event):
    e = {key: CODES[key][value] if key in CODES else value for key, value in event.items()}
    e["table"] = (e.get("info_table") or "0x0")[2:]
    e["stack"] = ", ".join(map(str, e.get("stack", [])))
    e["printable"] = re.sub(r"[^ -~].*", "", bytes.fromhex(e.get("payload", "")).decode("latin-1"), flags=re.S)
    balanced = e.get("par_balanced_copied_bytes")
    e["balanced"] = "" if balanced is None else f", {balanced} bytes balanced"
    for key in ["args", "env"]:
        e[key] = ",".join(f'"{word}"' for word in e.get(key, []))
    cap = "" if e["cap"] is None else f"cap {e['cap']}: "
    return f"{e['time_ns']}: {cap}" + WORDING[e["type"]].format(**e).split("\n")[0]


def logs(pattern):
    return sorted(PUBLIC_LOGS.glob(pattern)) or [PUBLIC_LOGS / "missing"]


@pytest.mark.parametrize("reference", logs("*.reference"), ids=lambda path: path.stem)
def test_agrees_with_the_reference(reference):
    lines = reference.read_text(errors="replace").split("Events:\n")[1].split("\n")
    theirs = [line for line in lines if re.match(r"\d+: ", line) and "event block:" not in line]
    ours = [in_their_words(e) for e in events(reference.with_suffix(""), "--strict")]
    assert [line.split(":")[0] for line in ours] == [line.split(":")[0] for line in theirs]
    # Events of one instant on different capabilities have no order.
    for mine in ours:
        same_time = [line for line in theirs[:20] if line.startswith(mine)]
        assert same_time, f"{mine} is not among {theirs[:3]}"
        theirs.remove(same_time[0])


@pytest.mark.parametrize("path", [p for p in logs("*.eventlog") if p.name != PRERELEASE], ids=lambda path: path.stem)
def test_decodes_reports_and_rewrites(path):
    decoded = events(path)
    assert decoded and "unknown" not in Counter(e["type"] for e in decoded)
    assert report("info", path, "--validate")["complete"] == (path.stem != "testlog-part")
    for command in REPORTS:
        assert evtool(command, path, "--all").stdout and report(command, path)["verdict"]
    evtool("cut", path, "-o", "again")
    assert events("again") == decoded
    assert report("info", "again")["problem_count"] == (0 if report("info", path)["complete"] else 1)
    evtool("merge", path, PUBLIC_LOGS / "hello-ghc-8.6.5.eventlog", "-o", "merged")
    # Debian's ghc-events fails on some of the originals, too.
    if subprocess.run(["ghc-events", "show", path], capture_output=True).returncode == 0:
        assert "Events:" in run("ghc-events", "show", "merged", errors="replace").stdout


def test_stop_codes_of_three_eras_agree():
    reasons = [
        {e["status"] for e in events(PUBLIC_LOGS / f"{era}stop.eventlog", "--type", "stop_thread")}
        for era in ["pre77", "782", "783"]
    ]
    assert reasons[1] == reasons[2] and all("blocked_on_mvar" in found for found in reasons)


def test_the_prerelease_format_is_refused():
    assert "2009" in evtool("info", PUBLIC_LOGS / PRERELEASE, status=3).stderr
