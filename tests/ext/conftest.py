import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
HEADERS = HERE.parents[1] / "src/tightwire/_ext"


@pytest.fixture(scope="session")
def program():
    """Finds a program, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="session")
def compile_c(program):
    """Compiles a file under this folder against the core's headers."""

    def run(compiler, source, *flags):
        command = [program(compiler), "-std=c11", "-I", HEADERS, HERE / source, *flags]
        subprocess.run(command, check=True)

    return run
