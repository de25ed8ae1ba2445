"""The same generated files through tsc, a bundler, Node's type stripping and Chromium."""

import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks import node
from tests.codegen.typescript.samples import CHECKS, GAME
from tests.helpers.chromium import open_tab, wait_for
from tightwire._codegen import texts

pytestmark = pytest.mark.usefixtures("toolchain")

# `fails` uses instanceof, so it also notices a second copy of the runtime.
PROGRAM = f"""{CHECKS}
    const events = [game.Login.create({{ userName: "Zoë" }}), game.Move.create()];
    same(game.toServer.decode(game.toServer.encode(events)), events);
    fails(() => game.toServer.decode(Uint8Array.of(9)), "DecodeError: no event");
    console.log("done");
"""


@pytest.mark.parametrize("runtime", ["tightwire.ts", "tightwire.js"])
def test_node_runs_it_uncompiled(stripping_node, declare, tmp_path, runtime):
    program = PROGRAM.replace("game.js", "game.ts").replace("tightwire.js", runtime)
    node.write_modules(tmp_path, [declare(GAME)], {"main.ts": program})
    assert node.run_node(tmp_path, "main.ts", node=stripping_node) == "done\n"


@pytest.mark.parametrize(
    "options",
    [
        {"module": "es2020"},
        {"module": "commonjs"},
        {"module": "nodenext", "allowJs": True, "checkJs": True, "declaration": True},
        {"module": "nodenext", "rewriteRelativeImportExtensions": True},
    ],
    ids=str,
)
def test_tsc_needs_no_option_for_it(declare, tmp_path, options):
    settings = {"compilerOptions": {"strict": True, "target": "es2020", "outDir": "out", **options}}
    files = {"main.ts": PROGRAM, "tsconfig.json": json.dumps(settings)}
    if options["module"] == "commonjs":
        files["package.json"] = "{}"
    node.write_modules(tmp_path, [declare(GAME)], files)
    node.run_node(tmp_path, node.TSC)
    assert node.run_node(tmp_path, "out/main.js") == "done\n"


@pytest.mark.parametrize("extension", [".js", ".ts", ""])
def test_a_bundler_takes_it_however_it_is_imported(declare, tmp_path, extension):
    program = PROGRAM.replace('.js"', f'{extension}"')
    node.write_modules(tmp_path, [declare(GAME)], {"main.ts": program})
    esbuild = node.ROOT / "node_modules" / ".bin" / "esbuild"
    options = "--bundle", "--minify", "--outfile=bundle.js"
    subprocess.run([esbuild, "main.ts", *options], cwd=tmp_path, check=True)
    assert node.run_node(tmp_path, "bundle.js") == "done\n"


class IsolatingHandler(SimpleHTTPRequestHandler):
    """Only a page with these headers has SharedArrayBuffer."""

    def end_headers(self):
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()


@pytest.fixture
def in_browser(declare, tmp_path):
    """Runs a script, and returns what it has put in the page's title."""

    def in_browser(source, script):
        page = '<body><script type="module" src="main.js"></script>'
        files = {"main.ts": CHECKS + script, "index.html": page}
        node.compile_modules(tmp_path, [declare(source)], files)
        handler = partial(IsolatingHandler, directory=tmp_path)
        with (
            open_tab(tmp_path / "profile") as tab,
            ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        ):
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                tab.call("Page.navigate", url=f"http://127.0.0.1:{server.server_port}/")
                title = wait_for(lambda: tab.evaluate("document.title") or tab.errors)
            finally:
                server.shutdown()
        assert not tab.errors
        return title

    return in_browser


def test_a_browser_encodes_pythons_bytes(in_browser):
    script = """
        const events = [game.Login.create({ userName: "\\ufeffZoë 😀" }), game.Move.create()];
        const data = game.toServer.encode(events);
        same(game.toServer.decode(data.buffer), events);
        document.title = data.join();
    """
    shown = in_browser(GAME, script)
    game = sys.modules["game"]
    data = game.to_server.encode(game.Login("\ufeffZoë 😀"), game.Move())
    assert shown == ",".join(map(str, data))


def test_a_browser_takes_bytes_from_every_kind_of_buffer(in_browser):
    fields = "".join(
        f"    t{i}: Annotated[str, tw.Encoding({encoding!r})] = 'Zoë'\n"
        for i, encoding in enumerate([*texts.UNICODE, "cp1252"])
    )
    source = f"""class Say(tw.Message, id=1):
    fixed: Annotated[str, tw.Fixed(8)] = 'Zoë'
    ended: Annotated[str, tw.Until(0)] = 'Zoë'
    long: str = 'a' * 100
    blob: bytes = b'ab'\n{fields}p = tw.Protocol(Say, size=tw.varuint)"""
    script = """
        const frame = document.body.appendChild(document.createElement("iframe")).contentWindow;
        const say = game.Say.create();
        const data = game.p.encode([say]);
        for (const realm of [window, frame] as any[]) {
          for (const Buffer of [realm.ArrayBuffer, realm.SharedArrayBuffer]) {
            for (const options of [undefined, { maxByteLength: 4096 }]) {
              const inside = (bytes: Uint8Array): Uint8Array => {
                const view = new realm.Uint8Array(new Buffer(bytes.length, options));
                view.set(bytes);
                return view;
              };
              const [view, parser] = [inside(data), game.p.parser()];
              parser.feed(view);
              const results = [game.p.decode(view), game.p.decode(view.buffer), [...parser]];
              same(results, [[say], [say], [say]]);
              same(game.p.encode([{ ...say, blob: inside(say.blob) }]), data);
              same(game.p.encode([{ $type: "Unknown", id: 1, data: view }]), data);
              view[view.indexOf(0xc3)] = 0xff;
              fails(() => game.p.decode(view), "DecodeError: Say.fixed: b'Zo");
            }
          }
        }
        document.title = "done";
    """
    assert in_browser(source, script) == "done"


def test_a_browser_takes_a_frames_maps_and_refuses_transferred_bytes(in_browser):
    script = """
        const frame = document.body.appendChild(document.createElement("iframe")).contentWindow;
        const made = (realm: any) =>
          game.Move.create({
            scores: new realm.Map([["ada", 1]]),
            extra: new realm.Map([[realm.Uint8Array.of(1), 2n]]),
          });
        const data = game.toServer.encode([made(window)]);
        same(game.toServer.encode([made(frame)]), data);
        structuredClone(data, { transfer: [data.buffer] });
        try {
          document.title = `${game.toServer.decode(data).length} events`;
        } catch (error) {
          document.title = `${error}`;
        }
    """
    assert "detached" in in_browser(GAME, script)
