"""Events per second over loopback TCP, with the client and the server in one event loop."""

import asyncio
import contextlib
import struct
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import Any

import msgspec

import tightwire as tw
from benchmarks.harness import Bench, RoundTripError, same_leaves
from benchmarks.messages import player_input
from benchmarks.results import Table, figure
from tightwire import aio

HOST = "127.0.0.1"
LENGTH = struct.Struct("<H")
# The events in each call to send, the calls before waiting for the replies, and such waits a round.
WORKLOADS = {
    "one at a time": (1, 256, 1),
    "16 in each call": (16, 64, 1),
    "request and reply": (1, 1, 32),
}

Calls = Sequence[Sequence[Any]]
Exchange = Callable[[Calls], Awaitable[list[Any]]]


class Input(player_input.Input, id=1):
    pass


protocol = tw.Protocol(Input)
encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(player_input.MsgspecInput).decode


@contextlib.asynccontextmanager
async def with_tightwire() -> AsyncIterator[Exchange]:
    async def echo(client: aio.Connection) -> None:
        async for event in client:
            await client.send(event)

    async def exchange(calls: Calls) -> list[Any]:
        for events in calls:
            await connection.send(*events)
        replies, count = [], len(calls) * len(calls[0])
        async for event in connection:
            replies.append(event)
            if len(replies) == count:
                break
        return replies

    both: dict[str, Any] = {"to_server": protocol, "to_client": protocol}
    async with (
        await aio.serve(echo, HOST, 0, **both) as server,
        await aio.connect(HOST, server.port, **both) as connection,
    ):
        yield exchange


def frames(events: Sequence[Any]) -> bytes:
    return b"".join([LENGTH.pack(len(data)) + data for data in map(encode, events)])


async def read_one(reader: asyncio.StreamReader, unread: bytearray) -> list[Any]:
    (size,) = LENGTH.unpack(await reader.readexactly(2))
    return [decode(await reader.readexactly(size))]


async def read_many(reader: asyncio.StreamReader, unread: bytearray) -> list[Any]:
    if not (chunk := await reader.read(1 << 16)):
        raise EOFError
    unread += chunk
    events, start, end = [], 0, len(unread)
    while start + 2 <= end and (stop := start + 2 + LENGTH.unpack_from(unread, start)[0]) <= end:
        events.append(decode(unread[start + 2 : stop]))
        start = stop
    del unread[:start]
    return events


@contextlib.asynccontextmanager
async def with_msgspec(
    read: Callable[[asyncio.StreamReader, bytearray], Awaitable[list[Any]]],
) -> AsyncIterator[Exchange]:
    async def echo(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        unread = bytearray()
        with contextlib.closing(writer), contextlib.suppress(EOFError):
            while True:
                writer.write(frames(await read(reader, unread)))
                await writer.drain()

    async def exchange(calls: Calls) -> list[Any]:
        for events in calls:
            writer.write(frames(events))
            await writer.drain()
        replies: list[Any] = []
        count = len(calls) * len(calls[0])
        while len(replies) < count:
            replies += await read(reader, unread)
        return replies

    async with await asyncio.start_server(echo, HOST, 0) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        unread = bytearray()
        with contextlib.closing(writer):
            yield exchange
            writer.write_eof()
            await reader.read()


async def measure(bench: Bench, name: str) -> list[str]:
    size, count, waits = WORKLOADS[name]
    samples = Bench().draw(player_input.sample, size * count * waits)
    kinds = Input, player_input.MsgspecInput, player_input.MsgspecInput
    scripts = [split(split([kind(*each) for each in samples], size), count) for kind in kinds]
    best = [float("inf")] * 3
    async with (
        with_tightwire() as ours,
        with_msgspec(read_one) as plain,
        with_msgspec(read_many) as tuned,
    ):
        for turn in range(bench.rounds):
            for index, exchange in enumerate([ours, plain, tuned]):
                start = time.perf_counter()
                replies = [await exchange(calls) for calls in scripts[index]]
                best[index] = min(best[index], time.perf_counter() - start)
                if turn == 0 and not same_leaves(replies, samples):
                    raise RoundTripError(f"{name}: contender {index} changed the events")
    speed = min(best[1:]) / best[0]
    rates = [figure(len(samples) / seconds) for seconds in best]
    return [name, *rates, f"{figure(speed)}x"]


def split(items: list[Any], size: int) -> list[Any]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def run(bench: Bench) -> Iterator[Table]:
    peers = ["msgspec, `readexactly`", "msgspec, own buffer"]
    yield Table(
        ["Events echoed a second", "`tightwire.aio`", *peers, "Speed"],
        [asyncio.run(measure(bench, name)) for name in WORKLOADS],
    )
