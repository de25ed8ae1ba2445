"""Drives headless Chromium through its DevTools protocol."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import time

import pytest
from websockets.sync.client import connect

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-proxy-server --remote-debugging-port=0""".split()  # noqa: SIM905


def wait_for(condition, seconds=60):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(1 / 30)
    return result


class Tab:
    def __init__(self, socket):
        self._socket, self._ids, self._session = socket, itertools.count(), {}
        self.errors = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable"), self.call("Runtime.enable")

    def call(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._socket.send(json.dumps(request))
        while (reply := json.loads(self._socket.recv(60))).get("id") != request["id"]:
            if reply.get("method") == "Runtime.exceptionThrown":
                self.errors.append(reply["params"])
        assert "error" not in reply, reply
        return reply["result"]

    def evaluate(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get(
            "value"
        )


@contextlib.contextmanager
def open_tab(profile):
    """Skips the test if there is no Chromium."""
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Its sandbox refuses to start then.
    command = ["chromium", *FLAGS, *["--no-sandbox"] * as_root, f"--user-data-dir={profile}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
        try:
            note = profile / "DevToolsActivePort"
            port, path = wait_for(lambda: note.exists() and note.read_text().split())
            with connect(f"ws://127.0.0.1:{port}{path}", proxy=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            browser.terminate()
