"""The bytes of one connection: queues in both directions, their limits, and the way it ends.

    open --shut()--> sending the rest --> waiting for the other side's end --> closed
      any of those --drop(), or a reset from the other side--> closed

A socket that is closed while bytes still arrive answers with a reset, which destroys what the other
side has yet to read. So a stream that is shut goes on reading, and discards what it reads.
"""

import asyncio
import contextlib
import socket
import ssl
from collections import deque
from collections.abc import Callable
from typing import cast

from tightwire.aio import _sockets
from tightwire.aio._settings import Settings
from tightwire.aio._tls import Tls

# How much a connection reads or writes before the others get a turn.
TURN_BYTES = 1 << 16
# How far past `max_unsent` a burst may go.
BURST_BYTES = 64 << 20
# The seconds that a client allows for an answer to either side's end of the stream.
GRACE = 0.25


class Signal:
    """Wakes the tasks that are waiting now. An `asyncio.Event` slows a round trip measurably."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._waiters: list[asyncio.Future[None]] = []

    def wait(self) -> asyncio.Future[None]:
        while self._waiters and self._waiters[-1].cancelled():
            self._waiters.pop()
        self._waiters.append(waiter := self._loop.create_future())
        return waiter

    def set(self) -> None:
        for waiter in self._waiters:
            if not waiter.cancelled():
                waiter.set_result(None)
        self._waiters.clear()


class Stream(asyncio.Protocol):
    _transport: asyncio.Transport
    _socket: socket.socket

    def __init__(
        self, settings: Settings, opened: Callable[["Stream"], None] | None = None
    ) -> None:
        self._settings, self._opened = settings, opened
        self._loop = asyncio.get_running_loop()
        self._tls: Tls | None = None
        if settings.ssl:
            self._tls = Tls(settings.ssl, settings.serving, settings.server_hostname)
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self.address: object = None
        # Set whenever there is news for a task that reads, or for one that writes.
        self.readable, self.writable = Signal(self._loop), Signal(self._loop)
        self.closed: asyncio.Future[None] = self._loop.create_future()
        # Why the input stopped short, and why some output may never arrive.
        self.broken: OSError | None = None
        self.undelivered: OSError | None = None

        self.inbox = bytearray()
        self.ended = False  # Nothing more will reach the inbox.
        self.silent = False  # Nothing has reached it for `stall_timeout`.
        self._heard = 0.0
        self._paused = self._got_eof = self._server_finished = False

        # The transport gets one write at a time, as from Python 3.12 each costs time in proportion
        # to those that it holds. The rest wait here, where all clients share a broadcast's bytes.
        self._queue: deque[bytes | memoryview] = deque()
        self.queued = 0
        self.blocked = False  # The transport still holds its write.
        self.behind = False  # `push` has gone past `max_unsent`.
        self.closing = self._sent_eof = False
        # The first thing sent after a read is likely a reply, and leaves at once.
        self._replying = False

    # Reading

    @property
    def handshaking(self) -> bool:
        return self._tls is not None and not self._tls.ready

    def take(self, most: int) -> bytearray:
        if len(self.inbox) <= most:
            chunk, self.inbox = self.inbox, bytearray()
        else:
            chunk = self.inbox[:most]
            del self.inbox[:most]
        self._replying = True
        if self._paused and len(self.inbox) <= self._settings.read_ahead:
            self._resume_reading()
        return chunk

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(0)
        self._socket = transport.get_extra_info("socket")
        self.address = transport.get_extra_info("peername")
        _sockets.keep_alive(self._socket)
        if self._opened:
            self._opened(self)
        if self._tls:
            self.data_received(b"")  # A client speaks first.

    def data_received(self, data: bytes) -> None:
        if self.closing or self.ended:
            return
        if self._tls:
            self._decrypt(self._tls, data)
        else:
            self.inbox += data
        self._start_silence()
        self.readable.set()
        if len(self.inbox) > 2 * self._settings.read_ahead and not self._paused:
            self._paused = True
            self._transport.pause_reading()

    def eof_received(self) -> bool:
        self._got_eof = True
        self._end_input()
        self.flush()
        return True  # The other side may still be waiting for replies.

    def _decrypt(self, tls: Tls, data: bytes) -> None:
        try:
            tls.decrypt(data, self.inbox)
        except ssl.SSLError as error:
            self._transport.write(tls.outgoing.read())  # An alert, which tells the other side why.
            self.drop(error, reset=False)
            return
        if not self.blocked:
            self._write(b"")
            self.flush()
        elif tls.outgoing.pending > TURN_BYTES:
            self.drop(ConnectionError("the other side reads no answers to its TLS messages"))
        if tls.ended:
            self._end_input()

    def _end_input(self) -> None:
        if self._settings.hello and not (self._settings.serving or self._server_finished):
            # A Tightwire server that has finished discards what it gets, so `send` must soon fail.
            self._server_finished = True
            self._after(GRACE, self.shut)
            if self.blocked:
                self.undelivered = ConnectionError("the server closed first")
        self.ended = True
        self.readable.set()

    def _resume_reading(self) -> None:
        self._paused = False
        self._transport.resume_reading()
        self._start_silence()

    def _start_silence(self) -> None:
        self._heard, self.silent = self._loop.time(), False
        if "_check_silence" not in self._timers:  # A new timer for each read would be slow.
            self._check_silence()

    def _check_silence(self) -> None:
        if (left := self._heard + self._settings.stall_timeout - self._loop.time()) > 0:
            self._after(left, self._check_silence)
        else:
            self.silent = True
            self.readable.set()

    # Writing

    def write(self, data: bytes) -> bool:
        """Queues bytes, or returns False if it is too late.

        What is queued in one turn of the loop leaves in one write: the headers of a TCP segment or
        a TLS record are larger than most events.
        """
        if self.closing:
            return False
        if not (self._queue or self.blocked):
            if self._transport.is_closing():
                return False
            if self._replying and len(data) < TURN_BYTES:
                self._replying = False
                self._write(data)
                return True
            self._loop.call_soon(self.flush)
        if data:
            self._queue.append(data)
            self.queued += len(data)
        return True

    def push(self, data: bytes) -> None:
        """Writes for a caller that will not wait, so the queue needs a limit."""
        most = self._settings.max_unsent
        if self.queued > most + BURST_BYTES:
            reason = f"is {BURST_BYTES >> 20} MiB further behind than max_unsent={most}"
            self.drop(ConnectionError(f"the other side {reason}"))
        elif self.write(data):
            if self.queued > TURN_BYTES:
                self.flush()
            if self.blocked:
                self.behind = self.queued > most
                if "_check_pace" not in self._timers:
                    self._check_pace(0, 0)

    def flush(self) -> None:
        queue, before = self._queue, self.queued
        while not (self.blocked or self._transport.is_closing() or (self._tls and self._tls.held)):
            if not queue:
                if timer := self._timers.pop("_check_pace", None):
                    timer.cancel()
                if self.closing:
                    self._end_output()
                break
            if self.queued <= TURN_BYTES:
                batch = b"".join(queue)
                queue.clear()
            else:
                batch = self._first_turn()
            self.queued -= len(batch)
            self._write(batch)
        if self.queued < before:
            self.behind &= self.queued > self._settings.max_unsent
            self.writable.set()

    def pause_writing(self) -> None:
        self.blocked = True

    def resume_writing(self) -> None:
        self.blocked = False
        self._loop.call_soon(self.flush)  # A transport cannot be closed from inside this call.

    def _first_turn(self) -> bytes:
        pieces, room = [], TURN_BYTES
        while room > 0:
            pieces.append(self._queue.popleft())
            room -= len(pieces[-1])
        if room < 0:
            last = memoryview(pieces.pop())
            pieces.append(last[:room])
            self._queue.appendleft(last[room:])
        return b"".join(pieces)

    def _write(self, data: bytes) -> None:
        try:
            self._transport.write(self._tls.encrypt(data) if self._tls else data)
        except ssl.SSLError as error:
            self.drop(error)

    def _check_pace(self, before: int, waited: float) -> None:
        """Drops a side that does not catch up. `waited` is the time since its backlog last fell."""
        settings, backlog = self._settings, self._backlog()
        if backlog < before:
            waited = 0
        if self.queued > settings.max_unsent and waited >= settings.timeout:
            reason = f"is over max_unsent={settings.max_unsent} bytes behind, and not catching up"
        elif waited >= settings.stall_timeout:
            reason = f"has not caught up for stall_timeout={settings.stall_timeout:g} seconds"
        else:
            # Time is counted in steps, so that a pause of this process is not held against it.
            step = min(settings.timeout / 10, settings.stall_timeout / 10, 1)
            self._after(step, self._check_pace, backlog, waited + step)
            return
        self.drop(ConnectionError(f"the other side {reason}"))

    def _backlog(self) -> int:
        # TCP counts the end of a stream as one more byte.
        in_system = max((_sockets.unacknowledged(self._socket) or 0) - self._sent_eof, 0)
        return self.queued + self._transport.get_write_buffer_size() + in_system

    # Ending

    def shut(self) -> None:
        """Starts to close gracefully. `closed` is done within the timeout."""
        if not self.closing:
            self._stop()
            self._resume_reading()
            self._after(self._settings.close_timeout, self._give_up)
            self.flush()

    def drop(self, error: OSError, *, reset: bool = True) -> None:
        """Closes at once."""
        if not (self.closed.done() or self.broken):
            self.broken = error
            if self._backlog():
                self.undelivered = error
            if reset:
                _sockets.reset_on_close(self._socket)
            self._stop()
            self._transport.abort()

    def abandon(self, error: OSError) -> None:
        """Stops waiting for a graceful end. What the system holds already may yet arrive."""
        self.drop(error, reset=self.queued > 0 or self.blocked)

    def connection_lost(self, error: Exception | None) -> None:
        if error is not None and not self.broken:
            if not isinstance(error, OSError):
                error = ConnectionError(f"the transport failed: {error!r}")
            self._salvage()
            # A write meets a broken pipe, not a reset, if the other side ended its stream first.
            in_order = self._got_eof or isinstance(error, BrokenPipeError)
            if not (in_order or (self._tls and self._tls.ended)):
                self.broken = error
            if self.blocked or (self.broken and self._backlog()):
                self.undelivered = error
        self._stop()
        self._queue.clear()
        self.queued = 0
        for timer in self._timers.values():
            timer.cancel()
        self.closed.set_result(None)

    def _salvage(self) -> None:
        if not self.ended:
            data = b"".join(_sockets.unread(self._socket))
            if self._tls:
                with contextlib.suppress(ssl.SSLError):
                    self._tls.decrypt(data, self.inbox)
            else:
                self.inbox += data

    def _stop(self) -> None:
        self.closing = self.ended = True
        self.behind = False
        self.readable.set()
        self.writable.set()

    def _end_output(self) -> None:
        if not self._sent_eof:
            self._sent_eof = True
            if self._tls:
                self._transport.write(self._tls.close_notify())
            with contextlib.suppress(OSError):  # The next read will say what is wrong.
                self._transport.write_eof()
            if not self._settings.serving:
                self._after(GRACE, self._check_arrival, False)
        if self._got_eof and not self.blocked:
            self._transport.close()

    def _check_arrival(self, arrived: bool) -> None:
        """A handler that only sends never closes, so its client waits only for TCP's word."""
        if arrived:
            self._transport.close()
        elif _sockets.unacknowledged(self._socket) is not None:
            self._after(GRACE, self._check_arrival, not self._backlog())

    def _give_up(self) -> None:
        seconds = self._settings.close_timeout
        if self._backlog():
            reason = f"the other side was still behind after {seconds:g} seconds of closing"
            self.abandon(TimeoutError(reason))
        else:
            self._transport.close()

    def _after(self, seconds: float, call: Callable[..., None], *arguments: object) -> None:
        """Sets a timer, under its method's name, that does not outlive the stream."""

        def ring() -> None:
            del self._timers[call.__name__]
            call(*arguments)

        if not self.closed.done():
            self._timers[call.__name__] = self._loop.call_later(seconds, ring)
