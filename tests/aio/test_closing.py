"""However a connection ends, what was sent arrives or somebody is told why not."""

import asyncio
import contextlib
import logging
import ssl

import pytest

import tightwire as tw
from tests.aio.loopback import (
    HELLO,
    HOST,
    LARGE,
    Say,
    connect,
    echo,
    in_loop,
    never_ends,
    pair,
    protocol,
    raw_client,
    read_to_end,
    serve,
    shrink_kernel_buffers,
    until,
)
from tightwire import aio


async def numbers(connection):
    return [event.number async for event in connection]


@pytest.mark.parametrize("ending", ["return", "close", "bad bytes", "server.close", "both closes"])
@in_loop
async def test_a_farewell_reaches_a_client_that_is_still_sending(sides, ending):
    async def kick(client):
        client.send_nowait(*[LARGE] * 100, Say(1))
        if ending == "bad bytes":
            client.receives = tw.Protocol()
            await client.receive()
        if ending in ("server.close", "both closes"):
            closing.append(asyncio.create_task(server.close()))
        if ending in ("close", "both closes"):
            await client.close()
        if ending == "server.close":
            await asyncio.Future()

    closing = []
    async with (
        await serve(kick, timeout=50, **sides[0]) as server,
        await connect(server, **sides[1]) as client,
    ):
        for _ in range(10):
            client.send_nowait(Say(2))
            await asyncio.sleep(0.005)
        received = []
        async for event in client:
            received.append(event.number)
            client.send_nowait(Say(2))
        assert received == [0] * 100 + [1]


@in_loop
async def test_a_client_may_go_on_sending_until_it_has_read_the_farewell():
    async with (
        await serve(lambda client: client.send(Say(1)), timeout=50) as server,
        raw_client(server, HELLO) as sock,
    ):
        for _ in range(8):
            await asyncio.sleep(0.1)
            sock.send(protocol.encode(Say(2)))
        assert await read_to_end(sock) == HELLO + protocol.encode(Say(1))


@in_loop
async def test_a_client_leaves_a_server_that_only_sends_and_loses_nothing(sides):
    async with pair(sides, timeout=100) as (served, client):
        shrink_kernel_buffers(client)
        client.send_nowait(*[LARGE] * 5, Say(1))
        await served.receive()
        closing = asyncio.create_task(client.close())
        received = []
        while not closing.done():
            served.send_nowait(Say(2))
            await asyncio.sleep(0.01)
            if len(received) < 2:
                received.append((await served.receive()).number)
        await closing
        with pytest.raises(ConnectionError):
            while True:
                await served.send(Say(2))
                await asyncio.sleep(0.01)
        assert received + await numbers(served) == [0, 0, 0, 0, 1]


@in_loop
async def test_events_that_came_before_a_reset_are_received_though_a_write_met_it(sides):
    async with pair(sides) as (served, client):
        client._stream._transport.pause_reading()
        served.send_nowait(Say(1), Say(2))
        served._stream.flush()
        await until(lambda: not served._stream._backlog())
        served._stream.drop(ConnectionAbortedError())
        while not client._stream.closed.done():
            client.send_nowait(Say(3))
            await asyncio.sleep(0.005)
        assert [await client.receive(), await client.receive()] == [Say(1), Say(2)]
        with pytest.raises(ConnectionResetError):
            await client.receive()


@in_loop
async def test_send_soon_fails_once_the_server_has_finished(sides):
    async with (
        await serve(lambda client: client.send(Say(1)), timeout=100, **sides[0]) as server,
        await connect(server, **sides[1]) as client,
    ):
        with pytest.raises(ConnectionError, match="closed"):
            while True:
                await client.send(Say(2))
                await asyncio.sleep(0.01)
        assert await numbers(client) == [1]


@in_loop
async def test_close_raises_if_the_other_side_does_not_read_in_time(sides):
    patience = {"ssl_handshake_timeout": 50} if sides[0] else {}
    async with pair(sides, hello=False, timeout=0.1, max_unsent=1 << 30, **patience) as (
        served,
        client,
    ):
        served.send_nowait(*[LARGE] * 200)
        with pytest.raises(ConnectionError, match=r"undelivered.*after 0\.1 seconds"):
            await served.close()
        await served.close()
        with pytest.raises(ConnectionResetError):
            await numbers(client)


@pytest.mark.parametrize("end", ["reset", "close"])
@in_loop
async def test_close_raises_if_the_server_went_away_with_events_still_queued(sides, end):
    async with pair(sides) as (served, client):
        client.send_nowait(*[LARGE] * 600)
        if end == "reset":
            served._stream.drop(ConnectionAbortedError())
        else:
            served._shut()
        with pytest.raises(ConnectionError, match="undelivered"):
            await client.close()


@in_loop
async def test_close_does_not_replace_or_repeat_an_error():
    async with pair() as (served, client):
        client.send_nowait(*[LARGE] * 200)
        served._stream.drop(ConnectionAbortedError())
        with pytest.raises(KeyError):
            async with client:
                raise KeyError
    async with pair() as (served, client), client:
        client.send_nowait(*[LARGE] * 200)
        served._stream.drop(ConnectionAbortedError())
        with pytest.raises(ConnectionResetError):
            await client.receive()


@in_loop
async def test_what_a_handler_left_undelivered_is_logged(caplog):
    async def feed(client):
        client.send_nowait(*[LARGE] * 200)

    async with await serve(feed, hello=False, timeout=0.1) as server, raw_client(server):
        await until(lambda: "events undelivered" in caplog.text)


@pytest.mark.parametrize("option", ["timeout", "ssl_shutdown_timeout"])
@in_loop
async def test_tls_closes_in_time_if_the_other_side_never_answers(contexts, option):
    options = {"timeout": 100, "ssl_handshake_timeout": 50} | {option: 0.1}
    server = await serve(never_ends, hello=False, ssl=contexts[0], **options)
    async with await connect(server, hello=False, ssl=contexts[1]):
        await until(lambda: server.connections)
        await asyncio.wait_for(server.close(), 20)


@in_loop
async def test_a_cancelled_close_is_not_taken_for_the_end_of_the_events():
    async with pair() as (served, client):
        client.send_nowait(*[LARGE] * 200)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.close(), 0.01)
        with pytest.raises(ConnectionResetError):
            await numbers(served)


@in_loop
async def test_handlers_that_all_close_the_server_do_not_wait_for_each_other():
    async def attend(client):
        try:
            await client.receive()
        finally:
            await server.close()

    server = await serve(attend)
    async with await connect(server) as one, await connect(server):
        await until(lambda: len(server.connections) == 2)
        await one.send(Say(1))
        await server.serve_forever()


@in_loop
async def test_a_client_leaving_a_task_group_is_not_the_handlers_error(caplog):
    async def attend(client):
        async with asyncio.TaskGroup() as group:
            group.create_task(client.receive())

    async with await serve(attend) as server:
        await (await connect(server)).close()
        await until(lambda: "the connection is closed" in caplog.text)


@in_loop
async def test_a_client_is_not_blamed_for_anothers_closed_connection(caplog):
    async with pair() as (_, other):
        other._shut()
        async with (
            await serve(lambda client: other.send(Say(1))) as server,
            await connect(server) as client,
        ):
            assert await numbers(client) == []
    assert [each.levelno for each in caplog.records] == [logging.ERROR]
    caplog.clear()


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@in_loop
async def test_asyncios_own_tls_talks_to_ours_and_closes_cleanly(contexts, version):
    serving, trusting = contexts
    serving.maximum_version = version
    data = HELLO + protocol.encode(LARGE)
    async with await serve(echo, ssl=serving) as server:
        reader, writer = await asyncio.open_connection(HOST, server.port, ssl=trusting)
        writer.write(data)
        assert await reader.readexactly(len(data)) == data
        writer.close()
        await writer.wait_closed()

    async def answer(reader, writer):
        with contextlib.closing(writer):
            writer.write(data)
            await reader.readexactly(len(HELLO))

    async with await asyncio.start_server(answer, HOST, 0, ssl=serving) as theirs:
        port = theirs.sockets[0].getsockname()[1]
        both = {"to_server": protocol, "to_client": protocol}
        async with await aio.connect(HOST, port, ssl=trusting, **both) as client:
            assert [event async for event in client] == [LARGE]


@in_loop
async def test_a_certificate_for_another_name_is_refused(contexts):
    async with await serve(ssl=contexts[0]) as server:
        with pytest.raises(ssl.SSLCertVerificationError, match="other"):
            await connect(server, ssl=contexts[1], server_hostname="other.test")


@in_loop
async def test_a_handler_that_replies_gets_every_event_of_a_client_that_has_closed(sides):
    async def answer(client):
        try:
            async for event in client:
                received.append(event.number)
                await asyncio.sleep(0.05)
                await client.send(event)
        finally:
            done.set()

    received, done = [], asyncio.Event()
    async with await serve(answer, **sides[0]) as server:
        async with await connect(server, **sides[1]) as client:
            await client.send(*map(Say, range(25)))
        await done.wait()
    assert received == list(range(25))
