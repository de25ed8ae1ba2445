"""The events in one direction of a TCP connection."""

from collections.abc import Iterable

from tightwire._core import Parser
from tightwire._declare.errors import DecodeError
from tightwire._inspect.capture.reassembly import Piece, Reassembler
from tightwire._inspect.profile.hellos import Hellos, may_become_hello
from tightwire._inspect.profile.ledger import HELLO, Ledger
from tightwire._inspect.profile.result import ProblemKind

MOST_EVENT_BYTES = 4 << 20


def may_start_stream(ledger: Ledger, data: bytes) -> bool:
    if ledger.protocol is None or may_become_hello(data):
        return True
    parser = ledger.protocol.parser(MOST_EVENT_BYTES)
    parser.feed(data)
    try:
        next(parser, None)
    except DecodeError:
        return False
    return True


class Stream:
    """Unless it is `ours`, it is the other direction, of which only the hello matters."""

    def __init__(
        self, ledger: Ledger, hellos: Hellos, sequence: int, *, is_start: bool, ours: bool
    ) -> None:
        self.segments = Reassembler(sequence, is_start=is_start)
        self._ledger, self._hellos, self._ours = ledger, hellos, ours
        self._at_front = True
        # Only the parser can resume inside an event, so it finds where each one ends.
        self._parser: Parser | None = None
        self._version: int | None = None
        self._unread = bytearray()
        self._last = Piece(0, b"", None, 0)
        # Nothing marks where an event starts, so after a problem the rest can only be counted.
        self._problem: ProblemKind | None = None

    @property
    def held_bytes(self) -> int:
        return self.segments.held_bytes + 3 * len(self._unread)  # The parser has a copy, and room.

    def add(self, sequence: int, data: bytes, time: float | None, frame: int) -> None:
        if self._ours or self._at_front:
            self._take(self.segments.add(sequence, data, time, frame))

    def finish(self, why: str) -> None:
        """Gives up what is held. If that is all whole events, the stream can still go on."""
        self._take(self.segments.flush())
        if self._unread and self._at_front:
            self._at_front = False
            self._read_events(bytes(self._unread))
        if self._unread:
            self._stop("unfinished", why)

    def _take(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self._last = piece
            if piece.skipped and not self._problem:
                self._stop("gap", f"{piece.skipped:,} bytes before it were not captured")
            if self._problem:
                if self._ours:
                    self._ledger.add_problem(self._problem, len(piece.data), "", count=0)
                continue
            self._unread += piece.data
            self._read_events(self._after_hello() if self._at_front else piece.data)

    def _after_hello(self) -> bytes:
        front = bytes(self._unread)
        if may_become_hello(front):
            return b""
        self._at_front = False
        size = self._hellos.take(front, ours=self._ours)
        if size and self._ours:
            self._ledger.add_event(HELLO, size, self._last.time)
        del self._unread[:size]
        return front[size:]

    def _read_events(self, fresh: bytes) -> None:
        if not fresh:
            return
        if not self._ours:
            return self._unread.clear()
        if self._ledger.protocol is None:
            return self._stop("undecodable", "a TCP stream needs a protocol, to tell events apart")
        if self._parser is None:
            # A side sends no event until it has the other's hello, so both have passed by now.
            self._version = self._ledger.version_for(self._hellos.agreed)
            protocol = self._ledger.protocol
            if self._version is not None:
                protocol = protocol.for_version(self._version)
            self._parser = protocol.parser(MOST_EVENT_BYTES)
        self._parser.feed(fresh)
        tracer, data, offset, failure = self._ledger.tracer(self._version), b"", 0, None
        try:
            for _ in self._parser:
                data = data or bytes(self._unread)
                name, size = tracer.tally_next(data, offset)
                self._ledger.add_event(name, size, self._last.time)
                offset += size
        except DecodeError as error:
            failure = str(error)
        del self._unread[:offset]
        if failure is not None:
            self._stop("undecodable", failure)

    def _stop(self, kind: ProblemKind, why: str) -> None:
        if self._ours:
            self._ledger.add_problem(kind, len(self._unread), f"frame {self._last.frame}: {why}")
        self._problem, self._parser, self._at_front = kind, None, False
        self._unread.clear()
