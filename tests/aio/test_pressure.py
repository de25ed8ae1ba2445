"""The limits stop a side that misbehaves, and spare one that does not."""

import asyncio
import errno
import socket
import tracemalloc

import pytest

from tests.aio.loopback import (
    BOTH,
    HELLO,
    LARGE,
    Say,
    connect,
    echo,
    in_loop,
    pair,
    protocol,
    raw_client,
    read_to_end,
    serve,
    shrink_kernel_buffers,
    until,
)
from tightwire import aio
from tightwire.aio import _sockets


@pytest.mark.parametrize("direction", [1, -1], ids=["down", "up"])
@in_loop
async def test_a_burst_reaches_a_side_that_reads(sides, direction):
    async with pair(sides) as ends:
        sender, receiver = ends[::direction]
        for number in range(200):
            sender.send_nowait(Say(number, LARGE.text))
        assert [(await receiver.receive()).number for _ in range(200)] == list(range(200))


@in_loop
async def test_a_slow_reader_may_take_longer_than_the_timeout_to_catch_up():
    async with pair(hello=False, timeout=1) as (served, client):
        shrink_kernel_buffers(client)
        served.send_nowait(*[LARGE] * 200)
        for _ in range(200):
            await client.receive()
            await asyncio.sleep(0.01)


@in_loop
async def test_a_side_that_does_not_catch_up_is_dropped_and_both_learn_the_truth():
    async with pair(hello=False, timeout=0.1) as (served, client):
        served.send_nowait(*[LARGE] * 200)
        with pytest.raises(ConnectionError, match="over max_unsent=1048576 bytes behind"):
            await served.receive()
        with pytest.raises(ConnectionError, match="max_unsent"):
            await served.send(Say(0))
        with pytest.raises(ConnectionResetError):
            async for event in client:
                assert event == LARGE


@in_loop
async def test_a_burst_has_a_ceiling_and_a_broadcast_is_held_only_once(sides):
    async with pair(sides) as (one, _), pair(sides) as (two, _):
        tracemalloc.start()
        try:
            for _ in range(800):
                aio.broadcast([one, two], LARGE)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert peak < 80 << 20
        with pytest.raises(ConnectionError, match="64 MiB further behind than max_unsent"):
            await one.receive()


@in_loop
async def test_small_events_for_a_stalled_side_stay_out_of_the_transport(sides):
    async with pair(sides, stall_timeout=0.5) as (served, _):
        shrink_kernel_buffers(served)
        transport = served._stream._transport
        while not served._stream.blocked:
            served.send_nowait(LARGE)
        for _ in range(1000):
            served.send_nowait(Say(1))
            await asyncio.sleep(0)
            assert transport.get_write_buffer_size() < 70_000
        while not served._stream.broken:
            if served._stream.queued < 200_000:
                served.send_nowait(LARGE)
            await asyncio.sleep(0.005)
        with pytest.raises(ConnectionError, match=r"stall_timeout=0\.5"):
            await served.receive()


@in_loop
async def test_a_client_that_asks_and_never_reads_is_not_answered_further():
    asked = []

    async def answer(client):
        async for event in client:
            asked.append(event)
            client.send_nowait(LARGE)

    requests = protocol.encode(*[Say(1)] * 600)
    async with await serve(answer) as server, raw_client(server, HELLO + requests) as sock:
        await until(lambda: asked)
        await asyncio.sleep(0.05)
        assert len(asked) < 200
        sock.shutdown(socket.SHUT_WR)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        left = len(HELLO) + 200 * len(protocol.encode(LARGE))
        while left > 0:
            left -= len(await asyncio.get_running_loop().sock_recv(sock, 1 << 20))
        assert len(asked) >= 200


@in_loop
async def test_silence_inside_an_event_is_limited_however_often_receive_is_cancelled(sides):
    async with pair(sides, stall_timeout=0.1) as (served, client):
        client._stream.write(protocol.encode(Say(1), Say(2, b"hello"))[:-2])
        assert await served.receive() == Say(1)
        while True:
            receiving = asyncio.create_task(served.receive())
            if (await asyncio.wait([receiving], timeout=0.01))[0]:
                break
            receiving.cancel()
        with pytest.raises(TimeoutError, match=r"inside an event for stall_timeout=0\.1"):
            await receiving


@in_loop
async def test_neither_silence_between_events_nor_a_busy_receiver_is_a_stall():
    async with pair(stall_timeout=0.5) as (served, client):
        client.send_nowait(Say(1), Say(2, bytes(900_000)))
        assert await served.receive() == Say(1)
        await asyncio.sleep(0.6)
        assert (await served.receive()).number == 2
        asyncio.get_running_loop().call_later(0.6, client.send_nowait, Say(3))
        assert await served.receive() == Say(3)


@in_loop
async def test_clients_past_the_limit_are_refused_until_one_leaves(sides, caplog):
    async with await serve(echo, max_connections=2, timeout=50, **sides[0]) as server:
        # A socket counts from the start, before any handshake or hello.
        async with await connect(server, **sides[1]) as first, raw_client(server):
            await until(lambda: server._open_sockets == 2)
            for _ in range(3):
                with pytest.raises(ConnectionResetError):
                    await connect(server, **sides[1])
            await first.send(Say(1))
            assert await first.receive() == Say(1)
        await until(lambda: server._open_sockets == 0)
        await (await connect(server, **sides[1])).close()
    assert caplog.text.count("max_connections=2") == 1


@in_loop
async def test_by_default_a_server_leaves_the_process_some_files(monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(resource, "getrlimit", lambda _: (_sockets.SPARE_FILES + 1, 1 << 20))
    async with await serve() as server, await connect(server):
        with pytest.raises(ConnectionResetError):
            await connect(server)


@in_loop
async def test_a_tls_handshake_that_stalls_is_dropped(contexts, caplog):
    async with await serve(ssl=contexts[0], timeout=0.05) as server, raw_client(server) as sock:
        assert await read_to_end(sock) == b""
    assert "TLS handshake within 0.05 seconds" in caplog.text


@pytest.mark.parametrize("collisions", [0, 2])
@in_loop
async def test_every_address_gets_the_same_port(monkeypatch, collisions):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("no IPv6 on loopback")
    loop, hosts = asyncio.get_running_loop(), ["127.0.0.1", "::1"]
    create_server, taken = loop.create_server, [OSError(errno.EADDRINUSE, "taken")] * collisions

    async def collide(factory, host, port):
        if port and taken:
            raise taken.pop()
        return await create_server(factory, host, port)

    monkeypatch.setattr(loop, "create_server", collide)
    async with await aio.serve(echo, hosts, 0, **BOTH) as server:
        port = server.port
        for host in hosts:
            await (await aio.connect(host, port, **BOTH)).close()
    assert server.port == port
