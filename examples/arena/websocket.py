"""Serves the browser client, and carries its packets over WebSocket, one to a message."""

import asyncio
import contextlib
import socket
from collections.abc import Hashable, Mapping
from http import HTTPStatus
from pathlib import Path

import websockets
from websockets import Request, Response, ServerConnection, State

from .protocol import MAX_PACKET, MAX_PLAYERS, TICK_RATE, TIMEOUT_TICKS
from .server import Server

BROWSER = Path(__file__).parent / "browser"
# Room for every player to load the page at once, which takes a browser up to six sockets.
MAX_SOCKETS = 8 * MAX_PLAYERS
PATIENCE = TIMEOUT_TICKS / TICK_RATE


class Browser(ServerConnection):
    """Limits what a stranger can make the websockets package hold."""

    sockets = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        Browser.sockets += 1
        if Browser.sockets > MAX_SOCKETS:
            self.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        Browser.sockets -= 1
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        super().pause_writing()
        # Snapshots never pile up, so these are the answers to pings from one who does not read.
        if self.state is not State.CONNECTING:
            self.loop.call_soon(self.transport.abort)


class WebServer:
    """A connection is its own address. All of it runs in the event loop that ticks the server."""

    def __init__(self, server: Server, address: tuple[str, int]) -> None:
        self.server = server
        built = BROWSER / "dist"
        # A request can name only what is listed here, so no path leads out of the folder.
        self._files = {
            f"/{path.relative_to(built).as_posix()}": path for path in built.rglob("*.js")
        }
        if not self._files:
            raise SystemExit("The browser client is not built: run `make arena-web`")
        self._files["/"] = BROWSER / "index.html"
        self.socket = socket.create_server(address)

    async def start(self) -> None:
        self._listener = await websockets.serve(
            self._play,
            sock=self.socket,
            create_connection=Browser,
            process_request=self._route,
            compression=None,  # Packed bits leave it nothing to find.
            max_size=MAX_PACKET,
        )

    def send(self, packets: Mapping[Hashable, bytes]) -> None:
        """Sends the browsers theirs. One that lags misses some, and later ones make up for it."""
        for to, packet in packets.items():
            if isinstance(to, ServerConnection) and not to.transport.get_write_buffer_size():
                websockets.broadcast([to], packet)  # Unlike `send`, it never waits.

    async def _play(self, connection: ServerConnection) -> None:
        try:
            with contextlib.suppress(websockets.ConnectionClosed, TimeoutError):
                async with asyncio.timeout(PATIENCE) as deadline:
                    while True:
                        packet = await connection.recv(decode=False)
                        if reply := self.server.receive(connection, packet):
                            await connection.send(reply)
                        if connection in self.server.seats:  # Noise alone keeps nobody connected.
                            deadline.reschedule(connection.loop.time() + PATIENCE)
        finally:
            self.server.remove(connection)

    def _route(self, connection: ServerConnection, request: Request) -> Response | None:
        path = request.path.partition("?")[0]
        if path == "/play":
            # A browser lets any site open a WebSocket to this machine, but says which site it is.
            sites = [origin.partition("://")[2] for origin in request.headers.get_all("Origin")]
            if sites in ([], request.headers.get_all("Host")):
                return None
            return connection.respond(HTTPStatus.FORBIDDEN, "Only the arena's page may play\n")
        if path not in self._files:
            return connection.respond(HTTPStatus.NOT_FOUND, "Not found\n")
        response = connection.respond(HTTPStatus.OK, self._files[path].read_text(encoding="utf-8"))
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "text/html" if path == "/" else "text/javascript"
        return response
