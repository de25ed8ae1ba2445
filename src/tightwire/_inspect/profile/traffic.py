"""Picks the chosen packets out of a capture, and follows their connections."""

import io
from collections import Counter, OrderedDict
from collections.abc import Iterator

from tightwire._inspect.capture import DamagedFileError
from tightwire._inspect.capture.copies import Copies
from tightwire._inspect.capture.files import read_frames
from tightwire._inspect.capture.frames import COPIES, Found, Segment, Unreadable, Unwrapper
from tightwire._inspect.profile.choice import Choice, ChoiceError
from tightwire._inspect.profile.hellos import HELLO_START, Hellos, read_packet
from tightwire._inspect.profile.ledger import Ledger
from tightwire._inspect.profile.streams import Stream, may_start_stream

MOST_CONNECTIONS = 20_000
MOST_OUTDATED = 100_000
MOST_HELD_BYTES = 48 << 20
# With no port chosen, so many packets are looked at to suggest one.
_SAMPLE = 10_000


def read_capture(file: io.BufferedReader, choice: Choice, ledger: Ledger) -> None:
    """Raises `ChoiceError` if the capture has traffic, and none of it is chosen."""
    connections, copies = _Connections(ledger), Copies()
    others: Counter[tuple[str, int]] = Counter()
    for seen, found in enumerate(_contents(file, choice, ledger)):
        if isinstance(found, str):
            ledger.skipped[found] += 1
            continue
        if isinstance(found, Unreadable):
            ledger.add_problem("unreadable", found.size, f"frame {found.frame}: {found.why}")
            continue
        ports = found.source[1], found.destination[1]
        if choice.takes(found.transport, *ports):
            connections.add(*copies.sort(found))
            continue
        is_reply = choice.takes(found.transport, *reversed(ports))
        if is_reply:
            connections.add_reply(copies.sort(found)[0])
        ledger.skipped["the other direction" if is_reply else "other ports"] += 1
        if found.size and not ledger.packets:
            others.update((found.transport, port) for port in ports)
        if not choice.has_port and seen >= _SAMPLE:
            break
    connections.close()
    if others and not ledger.packets:
        busiest = ", ".join(f"{name.upper()} {port}" for (name, port), _ in others.most_common(4))
        raise choice.missed(busiest)


def _contents(file: io.BufferedReader, choice: Choice, ledger: Ledger) -> Iterator[Found]:
    """Frames are numbered from 1, as Wireshark does."""
    unwrapper, number = Unwrapper((choice.to_port, choice.from_port)), 0
    try:
        for number, frame in enumerate(read_frames(file), 1):
            yield from unwrapper.take(frame, number)
    except DamagedFileError as error:
        ledger.add_problem("damaged file", 0, f"after frame {number}: {error}")
    yield from unwrapper.give_up()


class _Connection:
    def __init__(self) -> None:
        self.hellos = Hellos()
        # The chosen direction is under True.
        self.streams: dict[bool, Stream] = {}


class _Connections:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # The one that has been quiet longest comes first.
        self._open: OrderedDict[object, _Connection] = OrderedDict()
        # The hellos of dropped connections in old versions, by the hash of their ends.
        self._outdated: dict[int, Hellos] = {}
        self._held_bytes = 0

    def add(self, segment: Segment, verdict: str) -> None:
        frame, time, *_ = segment.packet.place
        if verdict == "copy":
            self._ledger.skipped[COPIES] += 1
            return
        if segment.size or segment.transport == "udp":
            self._ledger.packets += 1
        else:
            self._ledger.skipped["TCP without data"] += 1
        if verdict == "unsure":
            why = f"frame {frame}: the capture names no interfaces; use tcpdump -y LINUX_SLL2"
            self._ledger.add_problem("ambiguous", segment.size, why)
        elif segment.packet.more:
            why = f"frame {frame}: a fragment is missing, as when the capture's filter names a port"
            self._ledger.add_problem("fragmented", segment.size, why)
        elif len(segment.payload) < segment.size:
            why = f"frame {frame}: {len(segment.payload):,} of {segment.size:,} bytes were captured"
            self._ledger.add_problem("cut", segment.size, why)
        elif segment.transport == "tcp":
            self._add_to_stream(segment, ours=True)
        else:
            hellos = self._find(segment, ours=True).hellos
            read_packet(self._ledger, hellos, segment.payload, time, f"frame {frame}")

    def add_reply(self, segment: Segment) -> None:
        """Takes a packet of the other direction, whose hello has a say in the version."""
        if segment.transport == "tcp":
            self._add_to_stream(segment, ours=False)
        elif segment.payload.startswith(HELLO_START):
            self._find(segment, ours=False).hellos.take(segment.payload, ours=False)

    def close(self) -> None:
        for connection in self._open.values():
            self._finish(connection, "the capture ends inside an event")

    def _find(self, segment: Segment, *, ours: bool) -> _Connection:
        ends = segment.source, segment.destination
        key = segment.transport, ends if ours else ends[::-1]
        if key in self._open:
            self._open.move_to_end(key)
            return self._open[key]
        if len(self._open) == MOST_CONNECTIONS:
            self._drop_quietest()
        connection = self._open[key] = _Connection()
        if (hellos := self._outdated.pop(hash(key), None)) and not segment.opens:
            connection.hellos = hellos
        return connection

    def _drop_quietest(self) -> None:
        key, connection = self._open.popitem(last=False)
        self._finish(connection, "the stream goes quiet inside an event")
        if self._ledger.is_outdated(connection.hellos.agreed):
            if len(self._outdated) == MOST_OUTDATED:
                many = f"over {MOST_OUTDATED:,} connections in old versions"
                raise ChoiceError(f"the capture has {many}: split it, or choose one version")
            self._outdated[hash(key)] = connection.hellos

    def _add_to_stream(self, segment: Segment, *, ours: bool) -> None:
        if not (segment.payload or segment.opens or segment.closes):
            return
        connection = self._find(segment, ours=ours)
        stream = connection.streams.get(ours)
        if stream and segment.opens and segment.sequence != stream.segments.first_sequence:
            # The ports are in use again, by a new connection.
            self._finish(connection, "the stream ends inside an event")
            connection.hellos, connection.streams, stream = Hellos(), {}, None
        if stream is None:
            if not (segment.payload or segment.opens):
                return
            if segment.size == 1 and not (segment.opens or self._is_data(segment, ours=ours)):
                self._ledger.packets -= ours
                self._ledger.skipped["TCP keep-alives"] += ours
                return
            is_start = segment.opens or segment.payload.startswith(HELLO_START)
            self._ledger.joined_late += ours and not is_start
            stream = connection.streams[ours] = Stream(
                self._ledger, connection.hellos, segment.sequence, is_start=is_start, ours=ours
            )
        self._held_bytes -= stream.held_bytes
        frame, time, *_ = segment.packet.place
        stream.add(segment.sequence, segment.payload, time, frame)
        self._held_bytes += stream.held_bytes
        if self._held_bytes > MOST_HELD_BYTES:
            self._make_room()

    def _is_data(self, segment: Segment, *, ours: bool) -> bool:
        """A keep-alive is one meaningless byte, in the place of the last that was sent."""
        return segment.pushed and (not ours or may_start_stream(self._ledger, segment.payload))

    def _make_room(self) -> None:
        streams = [stream for each in self._open.values() for stream in each.streams.values()]
        streams.sort(key=lambda stream: stream.held_bytes)
        while self._held_bytes > MOST_HELD_BYTES // 2:
            self._give_up(streams.pop(), "too much of the capture is waiting for an event's end")

    def _finish(self, connection: _Connection, why: str) -> None:
        # The other direction goes first, for its hello.
        for _, stream in sorted(connection.streams.items()):
            self._give_up(stream, why)

    def _give_up(self, stream: Stream, why: str) -> None:
        self._held_bytes -= stream.held_bytes
        stream.finish(why)
