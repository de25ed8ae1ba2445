import asyncio
import contextlib
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pygame
import pytest
import websockets

import tightwire as tw
from benchmarks.arena import play
from examples.arena import protocol as wire
from examples.arena import websocket, window
from examples.arena.bots import Bot
from examples.arena.client import Client
from examples.arena.game import BOUNTY, Bolt, Game, Ship
from examples.arena.protocol import Buttons, Input, Reason, to_client, to_server
from examples.arena.scene import CYAN, Scene
from examples.arena.server import MAX_OFFERS, Server
from examples.arena.udp import BadLine, UdpClient, UdpServer

ROOT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "examples.arena"]
IDLE = Input(Buttons(0), 0)


def run(server, *clients, ticks=1, input=IDLE):
    """Plays over a perfect link, where each client is its own address."""
    for _ in range(ticks):
        for client in clients:
            if reply := server.receive(client, client.play(input)):
                client.receive(reply)
        for client, packet in server.tick().items():
            assert len(packet) <= wire.MAX_PACKET
            client.receive(packet)


@pytest.fixture
def server():
    return Server(Game(seed=1))


@pytest.fixture
def ada(server):
    client = Client("Ada")
    run(server, client, ticks=2)
    return client


@pytest.fixture
def display(monkeypatch):
    monkeypatch.setitem(os.environ, "SDL_VIDEODRIVER", "dummy")
    yield
    pygame.display.quit()


def test_32_bots_see_the_servers_world_for_1000_ticks_under_loss():
    totals = play(32, 1000, loss=0.2)
    assert totals["sent"] > 31_500
    assert 0.78 < totals["received"] / totals["sent"] < 0.82
    assert totals["points"] > 100
    assert totals["largest"] <= wire.MAX_PACKET
    assert totals["Tightwire"] * 10 < totals["MessagePack"] < totals["JSON"]


def test_a_world_over_the_budget_arrives_in_turns_with_the_own_ship_first(server):
    rng, letters = random.Random(0), [chr(code) for code in range(0x4E00, 0x9000)]
    crowd = [Client("".join(rng.choices(letters, k=12))) for _ in range(wire.MAX_PLAYERS)]
    run(server, *crowd, ticks=2, input=Input(Buttons.FIRE, 0))
    assert all(each.me and len(each.world) < len(server.game.world()) for each in crowd)
    run(server, *crowd, ticks=10, input=Input(Buttons.FIRE, 0))
    assert all(each.world.keys() == server.game.world().keys() for each in crowd)

    run(server, late := Client("Late"))
    assert late.refusal is Reason.SERVER_FULL


def test_each_input_is_played_once_and_in_order_despite_lost_and_repeated_packets(server, ada):
    ada._sequence = server.seats[ada].sequence = 0xFFFD
    packets = [ada.play(Input(Buttons(0), aim)) for aim in (10, 20, 30, 40)]
    for packet in packets[3], packets[3], packets[1]:
        server.receive(ada, packet)
    aims = []
    for _ in range(5):
        ada.receive(server.tick()[ada])
        aims.append(ada.me.aim)
    assert aims == [10, 20, 30, 40, 40]


def test_no_snapshot_goes_to_an_address_that_has_not_returned_its_token(server):
    (welcome,) = to_client.decode(server.receive("forged", Client("Eve").play(IDLE)))
    server.receive("forged", to_server.encode(wire.Inputs(welcome.token ^ 1, None, 1, [IDLE])))
    assert server.tick() == {}


def test_forged_joins_take_no_seat_and_bounded_memory(server):
    join, ada = Client("Eve").play(IDLE), Client("Ada")
    for address in range(MAX_OFFERS + 100):
        server.receive(address, join)
    assert len(server._offers) == MAX_OFFERS
    run(server, ada, ticks=2)
    assert ada.me.name == "Ada"


def test_two_who_were_offered_one_id_both_get_to_play(server):
    ada, bob = Client("Ada"), Client("Bob")
    run(server, ada)
    for address in range(wire.MAX_PLAYERS - 1):
        server.receive(address, Client("Eve").play(IDLE))
    run(server, bob)
    assert ada.welcome.player == bob.welcome.player
    run(server, ada, bob, ticks=2)
    assert (ada.me.name, bob.me.name) == ("Ada", "Bob")


def test_a_tap_in_a_bunch_of_late_packets_is_still_played(server, ada):
    for input in [Input(Buttons.DASH, 0), *[IDLE] * 10]:
        server.receive(ada, ada.play(input))
    ada.receive(server.tick()[ada])
    assert ada.me.dashing


@pytest.mark.parametrize("abuse", ["noise", "pings", "sockets"])
def test_a_websocket_that_does_not_play_is_closed(server, abuse, monkeypatch, tmp_path):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist" / "main.js").touch()
    monkeypatch.setattr(websocket, "BROWSER", tmp_path)
    monkeypatch.setattr(websocket, "PATIENCE", 0.2 if abuse == "noise" else 100)
    monkeypatch.setattr(websocket, "MAX_SOCKETS", 1)

    async def main():
        web = websocket.WebServer(server, ("127.0.0.1", 0))
        await web.start()
        url = f"ws://127.0.0.1:{web.socket.getsockname()[1]}/play"
        async with web._listener, websockets.connect(url, proxy=None) as first:
            if abuse == "sockets":
                with pytest.raises((OSError, websockets.InvalidMessage)):
                    await websockets.connect(url, proxy=None)
                return
            if abuse == "pings":
                first.transport.pause_reading()
            ping = b"\x89\xfd" + bytes(4 + 125)
            with pytest.raises(websockets.ConnectionClosed):
                while True:
                    await first.send(b"noise")
                    if abuse == "pings":
                        first.transport.write(ping * 1000)
                    await asyncio.sleep(0.001)

    asyncio.run(asyncio.wait_for(main(), 30))


def test_another_declaration_is_refused(server):
    join = wire.Join(bytes(tw.Hello(to_server, to_client, wire.Player)), "Old")
    reply = server.receive("old", to_server.encode(join))
    assert to_client.decode(reply) == [wire.Refused(Reason.OTHER_VERSION)]


def test_noise_leaves_the_game_running(server, ada):
    rng = random.Random(0)
    for _ in range(3000):
        noise = bytes([rng.randrange(5)]) + rng.randbytes(rng.randrange(12))
        server.receive(rng.choice([ada, "stranger"]), noise)
    ada.receive(b"\x03")
    run(server, ada)
    assert (list(server.seats), ada.tick) == ([ada], 3)


def test_leaving_or_silence_frees_the_seat(server, ada):
    run(server, bob := Client("Bob"), ticks=2)
    server.receive(ada, ada.leave())
    assert list(server.seats) == [bob]
    run(server, ticks=wire.TIMEOUT_TICKS + 1)
    assert server.seats == server.game.ships == {}


def test_a_client_joins_again_when_the_server_has_restarted(ada):
    restarted = Server(Game())
    run(restarted, ada, ticks=wire.TIMEOUT_TICKS + 3, input=Input(Buttons(0), 90))
    assert (ada.tick, ada.me.aim) == (restarted.game.now, 90)


def test_the_leader_is_worth_a_bounty_and_a_dash_turns_a_shot_round():
    game = Game()
    game.ships = {0: Ship(100 + 50j, health=100), 1: Ship(600 + 50j, health=1, score=1)}
    game.ships[0].input = Input(Buttons.DASH | Buttons.RIGHT, 0)
    game.bolts[99] = Bolt(150 + 50j, -19, owner=1)
    for _ in range(30):
        game.step()
    assert [(ship.health, ship.score) for ship in game.ships.values()] == [(100, BOUNTY), (0, 1)]


def test_a_new_round_starts_from_nothing(server, ada):
    server.game.ships[0].score = 9
    server.game.now = server.seats[ada].heard = wire.ROUND_TICKS - 2
    run(server, ada)
    assert ada.me.score == 9
    run(server, ada)
    assert (ada.tick, ada.me.score, ada.me.health) == (0, 0, 100)


def test_a_bad_line_holds_packets_back_and_reorders_them(monkeypatch):
    line, packets = BadLine(0, 1, random.Random(0)), [bytes([n]) for n in range(50)]
    assert list(line.carry(packets)) == []
    later = time.monotonic() + 1.25
    monkeypatch.setattr(time, "monotonic", lambda: later)
    arrived = list(line.carry([]))
    assert arrived != sorted(arrived) == packets


@pytest.mark.filterwarnings("ignore:no fast renderer")
def test_the_window_plays_and_meters(display, server, monkeypatch):
    readings = []
    with contextlib.ExitStack() as stack:
        udp = stack.enter_context(contextlib.closing(UdpServer(server, ("127.0.0.1", 0))))
        bot = Bot(0, udp.socket.getsockname())
        link = UdpClient(Client("Ada"), udp.socket.getsockname())
        stack.callback(bot.link.close), stack.callback(link.close)

        def after_each_frame():
            udp.tick(), bot.tick()
            if len(readings) == 25:
                for type_ in pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP:
                    pygame.event.post(pygame.Event(type_, button=1))
            if len(readings) == 40:
                pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE))

        monkeypatch.setattr(pygame.display, "flip", after_each_frame)
        monkeypatch.setattr(Scene, "draw_meter", lambda self, *rates: readings.append(rates))
        window.play(link)
    assert any(bolt.owner == link.client.welcome.player for bolt in server.game.bolts.values())
    assert 0 < readings[-1][0] < readings[-1][1]


def test_a_tap_counts_once_and_a_key_goes_by_its_place():
    controls, z_on_azerty = window.Controls(), {"key": pygame.K_z, "scancode": pygame.KSCAN_W}
    controls.notice(pygame.Event(pygame.KEYDOWN, z_on_azerty))
    controls.notice(pygame.Event(pygame.MOUSEBUTTONDOWN, button=3))
    controls.notice(pygame.Event(pygame.MOUSEBUTTONUP, button=3))
    assert [controls.take_buttons() for _ in "12"] == [Buttons.UP | Buttons.DASH, Buttons.UP]
    controls.notice(pygame.Event(pygame.KEYUP, z_on_azerty))
    assert not controls.take_buttons()


@pytest.mark.parametrize("name", ["", "\0", "\u0301", "a\nb", "🚀漢"])
def test_any_name_can_be_drawn_in_play_and_as_the_winner(display, server, name):
    pygame.font.init()
    client, scene = Client(name), Scene(pygame.Surface((wire.WIDTH, wire.HEIGHT)))
    scene.draw(client, 0, 0.01)
    run(server, client, ticks=2)
    client.tick = wire.PLAY_TICKS
    scene.draw(client, 0, 0.01)
    scene.draw_meter(0, 0)
    assert scene.screen.get_at((int(client.me.x), int(client.me.y) + 32))[:3] == CYAN


def test_the_command_hosts_on_loopback():
    command = [*COMMAND, "--headless", "--port", "0", "--bots", "2"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as host:
        try:
            *words, port = host.stdout.readline().split()
            assert "127.0.0.1," in words
            bot = Bot(5, ("127.0.0.1", int(port)), loss=0.1, delay=0.02)
            with contextlib.closing(bot.link):
                for _ in range(600):
                    bot.tick()
                    players = [e for e in bot.client.world.values() if type(e) is wire.Player]
                    if len(players) == 3:
                        break
                    time.sleep(1 / wire.TICK_RATE)
            assert {player.name for player in players} == {"Nibble", "Parity", "Zigzag"}
        finally:
            host.terminate()


@pytest.mark.parametrize(
    "option", [["--loss", "101"], ["--bots", "-1"], ["--web", "--join"], ["--name", "x" * 13]]
)
def test_a_bad_option_is_named(option):
    result = subprocess.run([*COMMAND, *option], cwd=ROOT, capture_output=True, text=True)
    assert (result.returncode, f"error: {option[0]}" in result.stderr) == (2, True)
