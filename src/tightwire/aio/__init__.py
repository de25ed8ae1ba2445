"""Events over asyncio's TCP and TLS streams.

async def greet(client: aio.Connection) -> None:
    async for event in client:
        await client.send(Welcome(event.name))

server = await aio.serve(greet, "127.0.0.1", 7777, to_server=to_server, to_client=to_client)
await server.serve_forever()
"""

from tightwire.aio._connection import Connection, broadcast
from tightwire.aio._endpoints import connect, serve
from tightwire.aio._server import Server

__all__ = ["Connection", "Server", "broadcast", "connect", "serve"]
