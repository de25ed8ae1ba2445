"""The kernels give the same bytes whatever the compiler and the processor."""

import subprocess

import pytest

# The same rounding as setup.py asks for. Some warnings come only from the optimiser.
FLAGS = ["-O2", "-ffp-contract=off", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-lm"]

DIGESTS = """\
bits 6d5c811898620e27
integer_arrays 0944f87cfe006257
float_arrays 61fa0cc766dd86e7
steps e672a60ae8c6f3f0
range_coder 69a57a98e872755f
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_this_processor_gives_the_known_bytes(compile_c, tmp_path, compiler):
    compile_c(compiler, "kernels/kernels.c", *FLAGS, "-o", tmp_path / "kernels")
    for kernels in "plain", "fastest":
        assert subprocess.check_output([tmp_path / "kernels", kernels], text=True) == DIGESTS


def test_arm64_gives_the_known_bytes(compile_c, program, tmp_path):
    command = [program("qemu-aarch64"), tmp_path / "kernels"]
    compile_c(
        "aarch64-linux-gnu-gcc", "kernels/kernels.c", *FLAGS, "-static", "-o", tmp_path / "kernels"
    )
    assert subprocess.check_output(command, text=True) == DIGESTS
