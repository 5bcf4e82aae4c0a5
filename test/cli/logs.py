"""Builds eventlogs byte by byte, independently of evtool's writer."""
import struct
from pathlib import Path

VARIABLE = 0xFFFF
END = b"\xff\xff"
SIZES = {0: 4, 1: 4, 2: 10, 3: 4, 4: 6, 8: 6, 9: 0, 10: 0, 18: 14, 19: VARIABLE, 43: 16,
         44: VARIABLE, 45: 2, 46: 2, 51: 12, 58: VARIABLE, 59: 0}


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


AWKWARD = [b"caf\xe9 \xff", "naïve 関数 🙂".encode(), b"two\nlines\x1b[2J", b'a,"b";c', b"=1+1",
           b"</script><b>x</b>", b"a|b `c`", b""]
