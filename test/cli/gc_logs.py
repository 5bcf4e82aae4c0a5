"""Logs of collections whose times follow from their bytes, so that no verdict depends on the machine's speed."""
import struct

from logs import VARIABLE, block, fixed, log, strings, variable
from support import events

BYTE_FIELDS = ["allocated", "live", "large_objects", "compact", "slop", "mem_in_use", "copied"]
BYTE_FIELDS += ["par_max_copied", "par_balanced_copied"]


def collections_log(collections, area_bytes, generations=2, way="rts_thr_l", name="collections.eventlog"):
    """Each collection is a dict with keys of gc_details. Copying takes 10 ns a byte, and allocating 0.25 ns."""
    body = [
        variable(1002, 0, struct.pack(">II", 1, 0) + strings("program", "", "9.0.2", way)),
        fixed(52, 0, "IHQQQQ", 0, generations, 0, area_bytes, 1 << 20, 4096),
    ]
    body += [fixed(45, 0, "H", cap) for cap in range(max(gc.get("threads", 1) for gc in collections))]
    time = 0
    for gc in collections:
        pause = 10_000 + 10 * gc["copied_bytes"]
        time += gc["allocated_bytes"] // 4 + pause
        sizes = [gc.get(f"{field}_bytes", 0) for field in BYTE_FIELDS]
        payload = struct.pack(">II16Q", gc["generation"], gc.get("threads", 1), *sizes, 0, pause, pause, 0, 0, 0, 0)
        body.append(variable(1021, time, payload))
    return log(block(0xFFFF, *body, end=time), name=name, more={52: 38, 1002: VARIABLE, 1021: VARIABLE})


def with_modelled_times(recording):
    """A log of a real recording's collections, with their bytes but not their times."""
    [settings], [process] = (events(recording, "--type", name)[-1:] for name in ["heap_info_ghc", "process"])
    collections = events(recording, "--type", "gc_details")
    return collections_log(collections, settings["alloc_area_bytes"], settings["generations"], process["way"])
