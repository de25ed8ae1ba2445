"""`connect` and `serve`, and their options."""

import asyncio
from ssl import SSLContext, create_default_context
from typing import Any

from tightwire._declare.errors import SchemaError
from tightwire._declare.markers import whole_number
from tightwire._events.hello import Hello
from tightwire._events.protocol import Protocol
from tightwire.aio._connection import Connection
from tightwire.aio._server import Handler, Server
from tightwire.aio._settings import Settings
from tightwire.aio._stream import TURN_BYTES, Stream
from tightwire.aio._tls import Tls


async def connect(
    host: str,
    port: int,
    *,
    to_server: Protocol,
    to_client: Protocol,
    hello: Hello | bool = True,
    ssl: SSLContext | None = None,
    timeout: float = 10,
    max_bytes: int = 1 << 20,
    max_unsent: int = 1 << 20,
    stall_timeout: float = 300,
    **options: Any,
) -> Connection:
    """Returns a connection to a server, once the two have agreed on a version.

    `hello=True` stands for `tw.Hello(to_server, to_client)`, and False for none. `timeout` is the
    seconds allowed for each of the TLS handshake, the hello and closing. `max_bytes` limits an
    event that arrives, and `stall_timeout` the seconds of silence inside one. A side that falls
    over `max_unsent` bytes behind `send_nowait` must start to catch up within `timeout`. Other
    options are those of `asyncio.open_connection`. Raises `OSError`, which includes
    `TimeoutError`; `MismatchError`; or `DecodeError` if what arrives is not a hello.

        async with await aio.connect(host, 7777, to_server=up, to_client=down) as server:
            await server.send(Login("ada", "secret"))
    """
    hostname = None
    if ssl is not None:
        if (hostname := options.pop("server_hostname", None)) is None and not (hostname := host):
            raise SchemaError("TLS needs a host or a server_hostname to check the certificate by")
        if ssl is True:  # type: ignore[comparison-overlap]
            ssl = create_default_context()
    limits = timeout, stall_timeout, max_bytes, max_unsent
    settings = _settings(False, to_server, to_client, hello, ssl, hostname, *limits, options)
    stream = Stream(settings)
    connection = Connection(stream, settings)
    await asyncio.get_running_loop().create_connection(lambda: stream, host, port, **options)
    try:
        await connection._greet()
    except Exception:
        await connection._finish()  # The server learns of a mismatch from this side's hello.
        raise
    except BaseException:
        stream.abandon(ConnectionAbortedError("connecting was cancelled"))
        raise
    return connection


async def serve(
    handler: Handler,
    host: str,
    port: int,
    *,
    to_server: Protocol,
    to_client: Protocol,
    hello: Hello | bool = True,
    ssl: SSLContext | None = None,
    timeout: float = 10,
    max_bytes: int = 1 << 20,
    max_unsent: int = 1 << 20,
    stall_timeout: float = 300,
    max_connections: int | None = None,
    **options: Any,
) -> Server:
    """Starts a server that runs `handler(connection)` in a task for each client, after its hello.

    The connection closes when the handler ends. An exception ends that client alone, and goes to
    the logger "tightwire.aio": as information if the client caused it, else as an error. Clients
    past `max_connections` are refused: by default, nearly as many as the process may open files, up
    to 100,000. Other options are those of `connect` and `asyncio.start_server`. Raises `OSError`.

        server = await aio.serve(play, "127.0.0.1", 7777, to_server=up, to_client=down)
        await server.serve_forever()
    """
    limits = timeout, stall_timeout, max_bytes, max_unsent
    settings = _settings(True, to_server, to_client, hello, ssl, None, *limits, options)
    if max_connections is not None:
        whole_number("max_connections", max_connections, 1)
    if ssl is not None:
        Tls(ssl, True, None)  # Raises for a client's context.
    server = Server(handler, settings, max_connections)
    await server._listen(host, port, options)
    return server


def _settings(
    serving: bool,
    to_server: Protocol,
    to_client: Protocol,
    hello: Hello | bool,
    ssl: SSLContext | None,
    hostname: str | None,
    timeout: float,
    stall_timeout: float,
    max_bytes: int,
    max_unsent: int,
    options: dict[str, Any],
) -> Settings:
    """Refuses a bad setting now, where a server would otherwise fail at each client.

    Takes out of `options` those of asyncio's whose work a `Stream` does.
    """
    for name, protocol in ("to_server", to_server), ("to_client", to_client):
        if not isinstance(protocol, Protocol):
            raise SchemaError(f"{name} must be a Protocol, not {protocol!r}")
    if not isinstance(hello, Hello | bool):
        raise SchemaError(f"hello must be a Hello, True or False, not {hello!r}")
    if not isinstance(ssl, SSLContext | None):
        raise SchemaError(f"ssl must be an SSLContext or None, not {ssl!r}")

    def timeout_for(name: str) -> float:
        given = options.pop(name, None) if ssl else None
        return timeout if given is None else _seconds(name, given)

    return Settings(
        serving=serving,
        sends=to_client if serving else to_server,
        receives=to_server if serving else to_client,
        hello=Hello(to_server, to_client) if hello is True else hello or None,
        ssl=ssl,
        server_hostname=hostname or None,
        timeout=_seconds("timeout", timeout),
        handshake_timeout=timeout_for("ssl_handshake_timeout"),
        close_timeout=timeout_for("ssl_shutdown_timeout"),
        stall_timeout=_seconds("stall_timeout", stall_timeout),
        max_bytes=whole_number("max_bytes", max_bytes, 1),
        max_unsent=whole_number("max_unsent", max_unsent),
        read_ahead=whole_number("limit", options.pop("limit", TURN_BYTES), 1),
    )


def _seconds(name: str, value: object) -> float:
    if not (isinstance(value, int | float) and value > 0):
        raise SchemaError(f"{name} must be a number of seconds above 0, not {value!r}")
    return value
