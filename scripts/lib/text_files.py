"""Large .prof and .hp files for scripts/benchmark."""
import json
import random
from typing import Any

CHAIN = 20  # Cost centres that call one another.
BANDS = 100


def centre(number: int) -> tuple[str, str, str]:
    module = f"Module{number % 1000}"
    return f"function{number}", module, f"src/{module}.hs:{number // 1000 + 1}:1-40"


def profile_text(rows: int, centres: int | None = None) -> str:
    """Without a number of `centres`, each row has its own, which costs the most."""
    chance = random.Random(1)
    lines = [
        "Time and Allocation Profiling Report",
        "program +RTS -P",
        f"total time = {rows / 1000} secs ({rows} ticks @ 1000 us, 1 processor)",
        f"total alloc = {rows * 16} bytes",
        "COST CENTRE MODULE SRC no. entries %time %alloc %time %alloc ticks bytes",
        "MAIN MAIN <built-in> 1 0 0.0 0.0 100.0 100.0 0 0",
    ]
    for number in range(rows):
        label, module, place = centre(chance.randrange(centres) if centres else number)
        indented = " " * (number % CHAIN + 1) + label
        lines.append(f"{indented:36}{module:10}{place:29}{number + 2:7} 1 0.0 0.0 0.0 0.0 1 16")
    return "\n".join(lines) + "\n"


def profile_json(rows: int) -> str:
    centres = [{"id": rows, "label": "MAIN", "module": "MAIN", "src_loc": "<built-in>"}]
    main: dict[str, Any] = {"id": rows, "ticks": 0, "alloc": 0, "children": []}
    node = main
    for number in range(rows):
        label, module, place = centre(number)
        centres.append({"id": number, "label": label, "module": module, "src_loc": place})
        parent = node if number % CHAIN else main
        node = {"id": number, "ticks": 1, "alloc": 16, "children": []}
        parent["children"].append(node)
    return json.dumps({"tick_interval": 1000, "cost_centres": centres, "profile": main})


def heap_profile(censuses: int) -> str:
    lines = ['JOB "program"']
    for number in range(censuses):
        bands = (f"Module.Constructor{band}\t{1000 * band + number}" for band in range(BANDS))
        lines += [f"BEGIN_SAMPLE {number / 10}", *bands, f"END_SAMPLE {number / 10}"]
    return "\n".join(lines) + "\n"
