"""What the core assumes of the Python that is running."""

import ctypes
import os
import subprocess
import sys
import sysconfig
from typing import Annotated

import pytest

import tightwire as tw


class Reading(tw.Message):
    level: tw.f64
    count: tw.u32


def test_private_layouts_are_as_the_core_assumes(compile_c):
    compile_c("cc", "cpython/layouts.c", "-fsyntax-only", "-I", sysconfig.get_path("include"))


def test_importing_leaves_the_gil_as_the_build_has_it():
    code = "import sys, tightwire; print(getattr(sys, '_is_gil_enabled', lambda: True)())"
    unforced = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    done = subprocess.run([sys.executable, "-c", code], env=unforced, capture_output=True)
    expected = not sysconfig.get_config_var("Py_GIL_DISABLED")
    assert (done.stdout.decode().strip(), done.stderr) == (str(expected), b"")


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *[
            (int, sign * 2**bits + step)
            for sign in (1, -1)
            for bits in (13, 30, 47)
            for step in (-1, 0)
        ],
        *[(tw.i64, each) for each in (2**60 - 1, 2**60, -(2**60))],
        *[(str, "abcdefghijklmnopq"[:size]) for size in (0, 1, 2, 7, 8, 9, 16, 17)],
        (float, 0.1),
    ],
)
def test_decoded_object_is_like_one_that_python_made(kind, value):
    (_, decoded) = tw.decode(tw.encode((True, value), tuple[bool, kind]), tuple[bool, kind])
    assert (repr(decoded), hash(decoded)) == (repr(value), hash(value))
    assert {decoded: 1}[value] == 1
    assert decoded + decoded == value + value


def test_result_of_encoding_is_the_callers_alone():
    data = tw.encode(Reading(1.5, 7))
    held = ctypes.string_at(data, len(data) + 1)
    assert held == data + b"\0"
    assert sys.getrefcount(data) == sys.getrefcount(held)


def test_values_that_the_stack_borrows_are_not_reused():
    # From 3.14, loading a local variable does not count a reference.
    def decode_another():
        return tw.decode(tw.encode(Reading(9.5, 999_999)), Reading)

    def drop_and_decode(holder, level, count, data):
        return level, count, data, holder.clear(), decode_another()

    for _ in range(100):  # Enough for the interpreter to specialise the calls.
        holder = [tw.decode(tw.encode(Reading(1.5, 100_000)), Reading)]
        level, count, data = holder[0].level, holder[0].count, tw.encode(holder[0])
        held = drop_and_decode(holder, level, count, data)
        assert held[:2] == (1.5, 100_000)
        assert tw.decode(held[2], Reading) == Reading(1.5, 100_000)


def test_a_lambda_in_an_annotation_sees_a_global_that_is_defined_later(monkeypatch):
    class Scaled(tw.Message):
        value: Annotated[int, tw.Via(tw.u8, int, lambda value: value * SCALE)]  # noqa: F821
        next: "Scaled | None" = None

    monkeypatch.setitem(globals(), "SCALE", 3)
    assert tw.decode(tw.encode(Scaled(2)), Scaled).value == 6
