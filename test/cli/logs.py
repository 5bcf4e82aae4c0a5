"""Builds eventlogs byte by byte, independently of evtool's writer."""
import struct
from pathlib import Path

VARIABLE = 0xFFFF
END = b"\xff\xff"
SIZES = {
    0: 4,
    1: 4,
    2: 10,
    3: 4,
    4: 6,
    8: 6,
    9: 0,
    10: 0,
    18: 14,
    19: VARIABLE,
    43: 16,
    44: VARIABLE,
    45: 2,
    46: 2,
    51: 12,
    58: VARIABLE,
    59: 0,
}


def header(more=(), without=(), descriptions=()):
    out = b"hdrbhetb"
    for number, size in {**SIZES, **dict(more)}.items():
        if number not in without:
            text = dict(descriptions).get(number, b"Event")
            out += b"etb\0" + struct.pack(">HHI", number, size, len(text)) + text + b"\0\0\0\0ete\0"
    return out + b"hetehdredatb"


def fixed(number, time, layout="", *values):
    return struct.pack(">HQ" + layout, number, time, *values)


def variable(number, time, payload):
    return fixed(number, time, "H", len(payload)) + payload


def block(cap, *events, end=10**9):
    body = b"".join(events)
    return fixed(18, 0, "IQH", 24 + len(body), end, cap) + body


def message(time, text):
    return variable(19, time, text if isinstance(text, bytes) else text.encode())


def marker(time, text):
    return variable(58, time, text.encode())


def create(time, thread):
    return fixed(0, time, "I", thread)


def start(time, thread):
    return fixed(1, time, "I", thread)


def stop(time, thread, status=3):
    return fixed(2, time, "IHI", thread, status, 0)


def strings(*texts):
    return b"".join(text.encode() + b"\0" for text in texts)


def ticks(first, last):
    return [message(1000 * n, f"tick {n}") for n in range(first, last)]


def save(data, name="test.eventlog"):
    Path(name).write_bytes(data)
    return name


def log(*blocks, name="test.eventlog", **declared):
    return save(header(**declared) + b"".join(blocks) + END, name)


AWKWARD = [
    b"caf\xe9 \xff",
    "naïve 関数 🙂".encode(),
    b"two\nlines\x1b[2J",
    b'a,"b";c',
    b"=1+1",
    b"</script><b>x</b>",
    b"a|b `c`",
    b"",
]


def awkward_log():
    """Each awkward text as a span, a pass, a thread label, a marker, a band and a cost centre."""
    body = [start(1, 1)]
    for i, text in enumerate(AWKWARD):
        time = 100 * (i + 1)
        body += [
            message(time, b"START " + text),
            message(time + 1, b"GHC:started: " + text),
            variable(44, time, struct.pack(">I", i) + text),
            variable(58, time, text),
            fixed(9, time + 2),
            fixed(10, time + 3),
            fixed(162, time, "Q", 0),
            variable(164, time, struct.pack(">BQ", 0, 9) + text + b"\0"),
            variable(161, time, struct.pack(">I", i) + text + b"\0M\0A.hs:1:1\0\0"),
            variable(167, time, struct.pack(">IQBI", 0, 0, 1, i)),
            variable(29, time, bytes(4) + text + b"\x1b"),
        ]
    return log(block(0, *body), more={29: VARIABLE, 161: VARIABLE, 162: 8, 164: VARIABLE, 167: VARIABLE})
