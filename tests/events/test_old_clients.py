"""A version 3 server, and clients that were built when versions 1, 2 and 3 were the newest."""

import asyncio
from types import SimpleNamespace
from typing import Annotated

import tightwire as tw
from tightwire import aio

Coord = Annotated[float, tw.Range(0, 100, step=0.5)]


def release(up, down, entity):
    protocols = {"to_server": tw.Protocol(*up), "to_client": tw.Protocol(*down)}
    options = protocols | {"hello": tw.Hello(*protocols.values(), entity)}
    return SimpleNamespace(options=options, entity=entity, **{c.__name__: c for c in up + down})


def version_1():
    class Player(tw.Message, id=0):
        x: Coord

    class Ack(tw.Message, id=1):
        ack: tw.u16 | None

    class State(tw.Message, id=1):
        world: bytes

    class Crate(tw.Message, id=1):
        full: bool

    return release([Ack], [State], Player | Crate)


def version_2():
    class Player(tw.Message, id=0):
        armor: Annotated[int, tw.Range(0, 50), tw.Since(2)] = 0
        x: Coord = 0

    class Ack(tw.Message, id=1):
        ack: tw.u16 | None
        ping: Annotated[tw.u8, tw.Since(2)] = 0

    class State(tw.Message, id=1):
        world: bytes

    class Crate(tw.Message, id=1):
        full: bool

    return release([Ack], [State], Player | Crate)


class Player(tw.Message, id=0):
    armor: Annotated[int, tw.Range(0, 50), tw.Since(2)] = 0
    x: Coord = 0
    title: Annotated[str, tw.Since(3)] = ""


class Crate(tw.Message, id=1):
    full: bool


class Pet(tw.Message, id=7, since=3):
    x: Coord


class Ack(tw.Message, id=1):
    ack: tw.u16 | None
    ping: Annotated[tw.u8, tw.Since(2)] = 0


class State(tw.Message, id=1):
    world: bytes


class Weather(tw.Message, id=2, since=3):
    rain: bool


NEWEST = release([Ack], [State, Weather], Player | Crate | Pet)
TICKS = range(40)


def described(message):
    return type(message).__name__, *(getattr(message, name) for name in message.__match_args__)


def test_a_version_3_server_talks_to_clients_of_each_version():
    pings = {}

    async def attend(client):
        sender = tw.SnapshotSender(NEWEST.entity, version=client.version)
        for tick in TICKS:
            ack = await client.receive()
            sender.ack(ack.ack)
            pings[client.version] = ack.ping
            world = {1: Player(tick, tick / 2, f"rank {tick // 10}"), 2: Crate(tick < 20)}
            if client.version >= 3:
                world[3] = Pet(tick)
                await client.send(Weather(True))
            await client.send(State(sender.encode(world)))

    async def play(port, built, *ping):
        receiver, worlds, sizes = tw.SnapshotReceiver(built.entity), [], []
        async with await aio.connect("127.0.0.1", port, **built.options) as server:
            for _ in TICKS:
                await server.send(built.Ack(receiver.ack, *ping))
                if built is NEWEST:
                    assert await server.receive() == Weather(True)
                data = (await server.receive()).world
                worlds.append([described(each) for each in receiver.decode(data).values()])
                sizes.append(len(data))
        assert sizes[-1] < sizes[0], "the acks should have led to deltas"
        return worlds

    async def main():
        async with await aio.serve(attend, "127.0.0.1", 0, **NEWEST.options) as server:
            clients = (version_1(),), (version_2(), 22), (NEWEST, 33)
            return await asyncio.gather(*(play(server.port, *each) for each in clients))

    first, second, third = asyncio.run(asyncio.wait_for(main(), 30))
    assert first == [[("Player", t / 2), ("Crate", t < 20)] for t in TICKS]
    assert second == [[("Player", t, t / 2), ("Crate", t < 20)] for t in TICKS]
    assert third == [
        [("Player", t, t / 2, f"rank {t // 10}"), ("Crate", t < 20), ("Pet", t)] for t in TICKS
    ]
    assert pings == {1: 0, 2: 22, 3: 33}
