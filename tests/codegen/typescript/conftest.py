import shutil
import textwrap

import pytest

from benchmarks import node
from tests.codegen.typescript.samples import CHECKS


@pytest.fixture(scope="session")
def toolchain():
    if reason := node.missing_toolchain():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def stripping_node():
    """A Node that runs TypeScript by itself: the machine's, or that of .ci/tools."""
    for program in filter(
        None, map(shutil.which, ["node", node.ROOT / "build/tools/node/bin/node"])
    ):
        said = node.run_node(node.ROOT, "-p", "process.features.typescript", node=str(program))
        if "strip" in said:
            return str(program)
    pytest.skip("Node 22.18 or later is not installed")


@pytest.fixture
def run(toolchain, declare, tmp_path):
    """Generates a module, compiles a script strictly beside it, and runs that."""

    def run(source, script):
        program = CHECKS + textwrap.dedent(script)
        node.compile_modules(tmp_path, [declare(source)], {"main.ts": program})
        node.run_node(tmp_path, "main.js")

    return run
