"""The browser client, built as `make arena-web` builds it, against the real server."""

import contextlib
import http.client
import re
import shutil
import subprocess
import sys
from urllib.parse import quote

import pytest
from websockets import InvalidStatus
from websockets.sync.client import connect

from benchmarks import node
from examples.arena import protocol as wire
from examples.arena.client import Client
from examples.arena.game import angle, place
from examples.arena.udp import UdpClient
from tests.helpers.chromium import open_tab, wait_for

IDLE = wire.Input(wire.Buttons(0), 0)
MARKUP = "<img src=x>"
RECORD_TEXTS = """
    const texts = new Set(), { fillText } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
      texts.add(text);
      fillText.call(this, text, ...rest);
    };
"""


def copy_example(folder):
    built = shutil.ignore_patterns("dist", "net")
    shutil.copytree(node.ROOT / "examples" / "arena", folder / "arena", ignore=built)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if reason := node.missing_toolchain():
        pytest.skip(reason)
    copy_example(folder := tmp_path_factory.mktemp("built"))
    generate = ["generate", "typescript", "arena/protocol.py", "-o", "arena/browser/net"]
    subprocess.run([sys.executable, "-m", "tightwire", *generate], cwd=folder, check=True)
    node.run_node(folder, node.TSC, "-p", "arena/browser")
    return folder


@contextlib.contextmanager
def hosted(folder, port=0):
    """Yields the UDP port and the page's port."""
    command = [sys.executable, "-m", "arena", "--web", "--headless", "--bots=0", f"--port={port}"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as host:
        try:
            said = host.stdout.readline() + host.stdout.readline()
            ports = re.search(r"UDP port (\d+)\nPlay at http://127\.0\.0\.1:(\d+)/", said)
            yield int(ports[1]), int(ports[2])
        finally:
            host.terminate()


@pytest.fixture(scope="module")
def tab(folder):
    with open_tab(folder / "profile") as tab:
        tab.call("Page.addScriptToEvaluateOnNewDocument", source=RECORD_TEXTS)
        # Twice as wide as the arena's shape, so that the canvas is both scaled and moved.
        size = {"width": 1280, "height": 360, "deviceScaleFactor": 1, "mobile": False}
        tab.call("Emulation.setDeviceMetricsOverride", **size)
        yield tab


def drawn(tab, text):
    return wait_for(lambda: text in (tab.evaluate("[...texts]") or []))


def test_a_browser_joins_moves_fires_and_sees_a_udp_player(folder, tab):
    with (
        hosted(folder) as (udp_port, web_port),
        contextlib.closing(UdpClient(Client(MARKUP), ("127.0.0.1", udp_port))) as link,
    ):

        def seen(test, kind=wire.Player):
            """What the UDP player sees of the browser's doings."""
            link.poll(), link.send(link.client.play(IDLE))
            others = [each for each in link.client.world.values() if each is not link.client.me]
            return next((each for each in others if type(each) is kind and test(each)), None)

        tab.call("Page.navigate", url=f"http://127.0.0.1:{web_port}/?name={quote('Zoë 🚀')}")
        ship = wait_for(lambda: seen(lambda ship: ship.name == "Zoë 🚀" and ship.health))
        assert drawn(tab, MARKUP) and drawn(tab, "Zoë 🚀")
        assert tab.evaluate("document.images.length") == 0

        for code, way in ("KeyD", 1), ("ArrowUp", -1j), ("KeyA", -1), ("KeyS", 1j):
            start = place(ship)
            tab.call("Input.dispatchKeyEvent", type="keyDown", code=code)
            ship = wait_for(lambda: seen(lambda now: ((place(now) - start) / way).real > 10))  # noqa: B023
            tab.call("Input.dispatchKeyEvent", type="keyUp", code=code)

        click = {"x": 320 + 50, "y": 25, "button": "left"}  # (100, 50) in the arena.
        for type_ in "mouseMoved", "mousePressed", "mouseReleased":
            tab.call("Input.dispatchMouseEvent", type=type_, **click)
        wait_for(
            lambda: seen(lambda shot: shot.owner != link.client.welcome.player, wire.Projectile)
        )
        wait_for(lambda: seen(lambda now: abs(now.aim - angle(100 + 50j - place(now)) % 360) < 1))

        tab.call("Page.navigate", url="about:blank")
        wait_for(lambda: not seen(lambda ship: True))
    assert tab.errors == []


def test_a_browser_joins_again_when_the_server_has_restarted(folder, tab):
    with hosted(folder) as (_, port):
        tab.call("Page.navigate", url=f"http://127.0.0.1:{port}/")
        assert drawn(tab, "Browser")
        tab.evaluate("texts.clear()")
    assert drawn(tab, "Looking for the server")
    with (
        hosted(folder, port),
        contextlib.closing(UdpClient(Client("Ada"), ("127.0.0.1", port))) as link,
    ):

        def sees_ada():
            link.poll(), link.send(link.client.play(IDLE))
            return tab.evaluate("texts.has('Ada')")

        wait_for(sees_ada)
    assert tab.errors == []


def test_a_name_that_is_too_long_is_explained(folder, tab):
    with hosted(folder) as (_, port):
        tab.call("Page.navigate", url=f"http://127.0.0.1:{port}/?name={'x' * 13}")
        wait_for(lambda: tab.evaluate("[...texts].some((text) => /^Join.name: .*12/.test(text))"))


def test_only_the_page_is_served_and_only_its_site_may_play(folder):
    with hosted(folder) as (_, port):
        for path, status in ("/main.js", 200), ("/main.ts", 404), ("/../../server.py", 404):
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as web:
                web.request("GET", path)
                assert web.getresponse().status == status
        url = f"ws://127.0.0.1:{port}/play"
        with pytest.raises(InvalidStatus, match="403"), connect(url, origin="null", proxy=None):
            pass
        with connect(url, proxy=None) as socket:
            for packet in "text", b"\xff", Client("Ada").play(IDLE):
                socket.send(packet)
            assert wire.to_client.decode(socket.recv(30))[0].player == 0


def test_hosting_before_building_says_what_to_run(tmp_path):
    copy_example(tmp_path)
    command = [sys.executable, "-m", "arena", "--web", "--headless", "--port=0"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (result.returncode, "make arena-web" in result.stderr) == (1, True)


def test_the_pages_constants_are_the_protocols():
    scene = (node.ROOT / "examples/arena/browser/scene.ts").read_text(encoding="utf-8")
    constants = {name: int(value) for name, value in re.findall(r"const (\w+) = (\d+);", scene)}
    assert constants == {name: getattr(wire, name) for name in constants} != {}
