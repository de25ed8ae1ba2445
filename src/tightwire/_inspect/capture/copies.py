"""Recognises a packet that was captured again as it crossed a bridge, a bond or a NAT."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any, Literal

from tightwire._inspect.capture.frames import Endpoint, Segment

_MOST_REMEMBERED = 20_000
# A packet may wait this long in a host's queues.
_SECONDS = 1.0
# Without an id or a sequence number, only so short a time suggests that two packets are one.
_SECONDS_UNNUMBERED = 0.001

_Ends = tuple[Endpoint, Endpoint]


@dataclass(slots=True)
class _Sightings:
    time: float
    # How often each interface saw it. A program may send the same bytes again: then all do.
    counts: dict[object, int]


class Copies:
    def __init__(self) -> None:
        self._seen: OrderedDict[object, _Sightings] = OrderedDict()
        # The last segment with each content, whatever its addresses, without its bytes.
        self._latest: OrderedDict[object, tuple[_Ends, object, int, float]] = OrderedDict()
        self._before_nat: OrderedDict[_Ends, _Ends] = OrderedDict()

    def sort(self, segment: Segment) -> tuple[Segment, Literal["new", "copy", "unsure"]]:
        """Also gives the segment the addresses under which its connection was first seen."""
        packet, place = segment.packet, segment.packet.place
        time, ends = place.time or 0, (segment.source, segment.destination)
        content = (
            segment.transport,
            packet.id,
            segment.sequence,
            segment.closes,
            hash(segment.payload),
        )
        is_numbered = packet.id or segment.transport == "tcp"
        soon = _SECONDS if is_numbered else _SECONDS_UNNUMBERED

        if ends not in self._before_nat and content in self._latest:
            others, interface, hops_left, then = self._latest[content]
            # What a host forwards has lost one hop, unlike the same bytes for another player.
            is_forwarded = interface != place.interface and abs(hops_left - packet.hops_left) == 1
            if others != ends and is_forwarded and abs(time - then) <= soon:
                _remember(self._before_nat, ends, others)
                _remember(self._before_nat, (ends[1], ends[0]), (others[1], others[0]))
        if ends in self._before_nat:
            self._before_nat.move_to_end(ends)
            ends = self._before_nat[ends]
            segment = segment._replace(source=ends[0], destination=ends[1])
        _remember(self._latest, content, (ends, place.interface, packet.hops_left, time))

        seen = self._seen.get((ends, content))
        if seen is None or abs(time - seen.time) > _SECONDS:
            seen = _Sightings(time, {})
        count = seen.counts.get(place.interface, 0)
        if count < max(seen.counts.values(), default=0):
            seen.counts[place.interface] = count + 1
            return segment, "copy"
        if count and place.is_vague and abs(time - seen.time) <= soon:
            return segment, "copy" if is_numbered else "unsure"
        seen.time, seen.counts[place.interface] = time, count + 1
        _remember(self._seen, (ends, content), seen)
        return segment, "new"


def _remember(memory: OrderedDict[Any, Any], key: object, value: object) -> None:
    memory[key] = value
    memory.move_to_end(key)
    if len(memory) > _MOST_REMEMBERED:
        memory.popitem(last=False)
