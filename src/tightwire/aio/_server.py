"""Accepting connections, and running a handler for each."""

import asyncio
import errno
import logging
from collections.abc import Awaitable, Callable
from typing import Any, Self

from tightwire.aio._connection import Connection
from tightwire.aio._settings import Settings
from tightwire.aio._sockets import room_for_connections
from tightwire.aio._stream import Stream

Handler = Callable[[Connection], Awaitable[object]]

PORT_ATTEMPTS = 20
SECONDS_BETWEEN_WARNINGS = 60

log = logging.getLogger("tightwire.aio")


class Server:
    """What `serve` returns. Leaving its `async with` block closes it."""

    __module__ = "tightwire.aio"

    _listener: asyncio.Server
    _port: int

    def __init__(self, handler: Handler, settings: Settings, max_connections: int | None) -> None:
        self._handler, self._settings, self._max_connections = handler, settings, max_connections
        self._loop = asyncio.get_running_loop()
        self._tasks: dict[asyncio.Task[None], Connection] = {}
        self._greeted: dict[Connection, None] = {}
        self._open_sockets = 0
        self._next_warning = self._loop.time()
        self._closed = asyncio.Event()

    @property
    def port(self) -> int:
        """The port that it listens on, which the system picks when `serve` is given 0."""
        return self._port

    @property
    def connections(self) -> list[Connection]:
        """The clients whose handlers are running, oldest first."""
        return list(self._greeted)

    async def serve_forever(self) -> None:
        """Waits until the server is closed. Cancelling this closes it."""
        async with self:
            await self._closed.wait()

    async def close(self) -> None:
        """Stops listening, cancels the handlers, and waits for their connections to close.

        What was sent before is still delivered, for up to `timeout`.
        """
        caller = asyncio.current_task()
        others = {task: each for task, each in self._tasks.items() if task is not caller}
        if not self._closed.is_set():
            self._closed.set()
            self._listener.close()
            for task, connection in others.items():
                # The rest are past their handlers, and are delivering what those sent.
                if connection in self._greeted or not connection._closed:
                    task.cancel()
        elif caller in self._tasks:
            return  # The first caller may be a handler that is waiting for this one.
        if others:
            await asyncio.wait(others)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _listen(self, host: str, port: int, options: dict[str, Any]) -> None:
        async def bind(port: int) -> set[int]:
            self._listener = await self._loop.create_server(
                lambda: Stream(self._settings, self._accept), host, port, **options
            )
            return {each.getsockname()[1] for each in self._listener.sockets}

        # Given port 0, each of a name's addresses gets a port of its own. Move all to one of them.
        for _ in range(PORT_ATTEMPTS):
            self._port, *others = await bind(port)
            if not others:
                return
            self._listener.close()
            try:
                await bind(self._port)
                return
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
        raise OSError(errno.EADDRINUSE, f"found no port that is free on every address of {host!r}")

    def _accept(self, stream: Stream) -> None:
        most = self._max_connections or room_for_connections()
        if self._closed.is_set():
            stream.drop(ConnectionAbortedError("the server is closed"), reset=False)
        elif self._open_sockets >= most:
            stream.drop(ConnectionRefusedError("the server is full"))
            if self._loop.time() >= self._next_warning:
                self._next_warning = self._loop.time() + SECONDS_BETWEEN_WARNINGS
                log.warning("refusing clients: max_connections=%d are open", most)
        else:
            self._open_sockets += 1
            stream.closed.add_done_callback(self._count_out)
            connection = Connection(stream, self._settings)
            task = self._loop.create_task(self._attend(connection))
            self._tasks[task] = connection
            task.add_done_callback(self._forget)

    def _count_out(self, _: object) -> None:
        self._open_sockets -= 1

    def _forget(self, task: asyncio.Task[None]) -> None:
        # Still open only if the task was cancelled outside its handler.
        self._tasks.pop(task)._stream.abandon(ConnectionAbortedError("the server is closed"))

    async def _attend(self, connection: Connection) -> None:
        try:
            await connection._greet()
            self._greeted[connection] = None
            await self._handler(connection)
        except Exception as error:
            if connection._caused(error):
                while isinstance(error, ExceptionGroup):
                    error = error.exceptions[0]
                log.info("dropped %s: %s", connection.address, error)
            else:
                log.exception("the handler of %s failed", connection.address)
        finally:
            # A client that is cancelled before its hello is owed nothing.
            if connection in self._greeted or connection._closed:
                self._greeted.pop(connection, None)
                try:
                    await connection.close()
                except ConnectionError as error:
                    # While the server runs, any client could fill the log this way.
                    tell = log.warning if self._closed.is_set() else log.info
                    tell("dropped %s: %s", connection.address, error)
