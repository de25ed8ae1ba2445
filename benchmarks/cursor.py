"""One `write_uint` or `read_uint` call, for widths from 1 to 32 bits at every bit offset.

The interpreter's own work is most of such a call, so it is timed in both of the ways that cursor
code is written: in a loop over values, and a call to a line.
"""

import random
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import bitstruct.c

import tightwire as tw
from benchmarks.harness import Bench, Job, RoundTripError
from benchmarks.results import Comparison, Score

# Each contender's set-up and call for writing, then for reading.
CALLS = {
    "Tightwire": [
        ("packet.clear()", "packet.write_uint({value}, {bits})"),
        ("packet.rewind()", "packet.read_uint({bits})"),
    ],
    "bitstruct, compiled": [
        ("", "{layout}.pack_into(buffer, {offset}, {value})"),
        ("", "{layout}.unpack_from(buffer, {offset})"),
    ],
    "bitstruct, functions": [
        ("", "pack_into({format}, buffer, {offset}, {value})"),
        ("", "unpack_from({format}, buffer, {offset})"),
    ],
}


def run(bench: Bench) -> Iterator[Comparison]:
    rng = random.Random(0)
    widths = [rng.randint(1, 32) for _ in range(1000)]
    values = [rng.getrandbits(bits) for bits in widths]
    # bitstruct has no cursor. Its offsets and compiled formats are worked out off the clock.
    offsets = list(accumulate(widths[:-1], initial=0))
    layouts = {f"u{bits}": bitstruct.c.compile(f"u{bits}") for bits in widths}
    packet, buffer = tw.Packet(), bytearray((sum(widths) + 7) // 8)
    names = {"packet": packet, "buffer": buffer, **layouts}
    names |= {"pack_into": bitstruct.c.pack_into, "unpack_from": bitstruct.c.unpack_from}
    fields: list[dict[str, Any]] = [
        {"value": v, "bits": b, "offset": o, "layout": f"u{b}", "format": f"'u{b}'"}
        for v, b, o in zip(values, widths, offsets, strict=True)
    ]

    def in_a_loop(setup: str, call: str) -> Job:
        used = [name for name in fields[0] if f"{{{name}}}" in call]
        rows = [eval(", ".join(str(field[name]) for name in used), names) for field in fields]
        body = call.format(**{name: name for name in used})
        return Job(f"{setup}\nfor {', '.join(used)} in rows: {body}", names | {"rows": rows})

    def line_by_line(setup: str, call: str) -> Job:
        return Job("\n".join([setup, *(call.format(**field) for field in fields)]), names)

    for title, job in [("in a loop", in_a_loop), ("line by line", line_by_line)]:
        times = bench.race([job(*call) for calls in CALLS.values() for call in calls])
        packet.rewind()
        ours = [packet.read_uint(bits) for bits in widths]
        theirs = [layouts[f["layout"]].unpack_from(buffer, f["offset"])[0] for f in fields]
        if not ours == theirs == values:
            raise RoundTripError("cursor: the integers read are not those written")
        each = [[seconds / len(values) for seconds in rounds] for rounds in times]
        sizes = [len(data) / len(values) for data in (packet, buffer, buffer)]
        yield Comparison(title, list(map(Score, CALLS, each[::2], each[1::2], sizes)))
