import shutil

import pytest

from benchmarks import node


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
