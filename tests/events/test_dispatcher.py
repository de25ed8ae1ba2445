import asyncio
import functools

import pytest

import tightwire as tw
from tests.helpers.arena import Buttons, Login, Move, Player, UseSpell, to_server

LOGIN, MOVE = Login("ada", "secret"), Move(Buttons.UP)


@pytest.fixture
def calls():
    return []


@pytest.fixture
def handlers(calls):
    """Handles Move, and leaves the other events to the test."""
    dispatcher = tw.Dispatcher(to_server)
    dispatcher.on(Move)(lambda *arguments: calls.append(arguments))
    return dispatcher


def test_handlers_run_in_order_with_the_extra_arguments(handlers, calls):
    @handlers.on(Login)
    def login(event, client, tick):
        calls.append(event.username)

    handlers.dispatch(to_server.encode(MOVE, LOGIN, MOVE), "client", 7)
    assert calls == [(MOVE, "client", 7), "ada", (MOVE, "client", 7)]
    assert login.__name__ == "login"


def test_a_bad_packet_has_no_effect(handlers, calls):
    with pytest.raises(tw.DecodeError):
        handlers.dispatch(to_server.encode(MOVE) + b"\x02")
    assert calls == []


def test_an_event_with_no_handler_stops_the_whole_packet(handlers, calls):
    with pytest.raises(tw.DecodeError, match="UseSpell: the event has no handler") as caught:
        handlers.dispatch(to_server.encode(MOVE, UseSpell(1)))
    assert (calls, caught.value.bit_offset) == ([], 16)


def test_a_handlers_exception_abandons_the_rest(handlers, calls):
    handlers.on(Login)(lambda event: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        handlers.dispatch(to_server.encode(MOVE, LOGIN, MOVE))
    assert calls == [(MOVE,)]


def test_an_event_takes_one_handler_and_must_be_in_the_protocol(handlers):
    with pytest.raises(tw.SchemaError, match="Move: the event has a handler already"):
        handlers.on(Move)(print)
    with pytest.raises(tw.SchemaError, match="Player is not an event"):
        handlers.on(Player)


async def slow_login(calls, event):
    await asyncio.sleep(0)
    calls.append(event)


class SlowLogin:
    def __init__(self, calls):
        self.calls = calls

    async def __call__(self, event):
        await slow_login(self.calls, event)


each_coroutine_handler = pytest.mark.parametrize(
    "make",
    [
        lambda calls: functools.partial(slow_login, calls),
        lambda calls: SlowLogin(calls).__call__,
        SlowLogin,
    ],
    ids=["partial", "method", "callable object"],
)


@each_coroutine_handler
def test_dispatch_async_awaits_each_handler_before_the_next(handlers, calls, make):
    handlers.on(Login)(make(calls))
    asyncio.run(handlers.dispatch_async(to_server.encode(LOGIN, MOVE)))
    assert calls == [LOGIN, (MOVE,)]


@each_coroutine_handler
def test_dispatch_refuses_a_coroutine_handler_before_any_runs(handlers, calls, make):
    handlers.on(Login)(make(calls))
    with pytest.raises(TypeError, match="use dispatch_async"):
        handlers.dispatch(to_server.encode(MOVE, LOGIN))
    assert calls == []


def test_dispatch_never_drops_a_coroutine_that_a_plain_function_returns(handlers, calls):
    handlers.on(Login)(lambda event: slow_login(calls, event))
    with pytest.raises(TypeError, match="use dispatch_async"):
        handlers.dispatch(to_server.encode(LOGIN, MOVE))
    assert calls == []


def test_a_handler_may_start_a_task_and_return_it(handlers, calls):
    tasks = []

    @handlers.on(Login)
    def login(event):
        tasks.append(asyncio.create_task(slow_login(calls, event)))
        return tasks[-1]

    async def serve():
        handlers.dispatch(to_server.encode(LOGIN, MOVE))
        await tasks[0]

    asyncio.run(serve())
    assert calls == [(MOVE,), LOGIN]
