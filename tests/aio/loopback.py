"""What the tests of `tightwire.aio` share."""

import asyncio
import contextlib
import functools
import socket
from typing import Annotated

import tightwire as tw
from tightwire import aio

HOST = "127.0.0.1"


class Say(tw.Message, id=1):
    number: tw.u16
    text: bytes = b""
    mood: Annotated[tw.u8, tw.Since(2)] = 0


class Shout(tw.Message, id=2, since=2):
    pass


protocol = tw.Protocol(Say, Shout)
BOTH = {"to_server": protocol, "to_client": protocol}
HELLO = bytes(tw.Hello(protocol, protocol))
LARGE = Say(0, bytes(100_000))


def in_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 60))

    return run


async def echo(client):
    async for event in client:
        await client.send(event)


async def serve(handler=echo, **options):
    return await aio.serve(handler, HOST, 0, **BOTH | options)


async def connect(server, **options):
    return await aio.connect(HOST, server.port, **BOTH | options)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


@contextlib.asynccontextmanager
async def raw_client(server, data=b""):
    """A socket that reads only when told to, and has little room in the kernel either way."""
    loop = asyncio.get_running_loop()
    with socket.socket() as sock:
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
        await loop.sock_connect(sock, (HOST, server.port))
        await loop.sock_sendall(sock, data)
        yield sock


async def read_to_end(sock):
    data = b""
    with contextlib.suppress(ConnectionResetError):
        while chunk := await asyncio.get_running_loop().sock_recv(sock, 65536):
            data += chunk
    return data


def shrink_kernel_buffers(connection):
    """The kernel would take megabytes for each client before the library had to hold any."""
    sock = connection._stream._socket
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 17)


def never_ends(client):
    return asyncio.Future()


@contextlib.asynccontextmanager
async def pair(sides=({}, {}), **options):
    """Both ends of a connection, the server's first. Nobody reads either until the test does."""
    async with await serve(never_ends, **sides[0] | options) as server:
        client = await connect(server, **sides[1] | options)
        await until(lambda: server.connections)
        try:
            yield server.connections[0], client
        finally:
            client._stream.drop(ConnectionAbortedError())
