"""Markers that are given twice are combined, or refused."""

import itertools
import zlib
from typing import Annotated, Literal

import numpy as np
import pytest

import tightwire as tw

KIND, FLAG = tw.When("kind", equals=1), tw.When("flags", mask=1)


def reply_with(annotation):
    class Reply(tw.Message):
        kind: tw.u8
        flags: tw.u8
        extra: annotation

    return Reply


@pytest.mark.parametrize(
    "annotation",
    [
        Annotated[tw.u8 | None, KIND, FLAG],
        Annotated[tw.u8 | None, FLAG, KIND, FLAG],
        Annotated[Annotated[tw.u8, KIND] | None, FLAG],
    ],
)
def test_field_is_present_only_if_every_condition_holds(annotation):
    reply = reply_with(annotation)
    for kind, flags in itertools.product((0, 1), repeat=2):
        extra = [7] if kind and flags else []
        value = reply(kind, flags, *extra or [None])
        assert tw.encode(value) == bytes([kind, flags, *extra])
        assert tw.decode(bytes([kind, flags, *extra]), reply) == value
    with pytest.raises(tw.EncodeError, match="must be None when"):
        tw.encode(reply(0, 1, 7))


def test_fingerprint_counts_each_condition_but_not_their_order():
    def fingerprint(*whens):
        return tw.fingerprint(reply_with(Annotated[tw.u8 | None, *whens]))

    assert fingerprint(KIND, FLAG) == fingerprint(FLAG, KIND)
    assert fingerprint(FLAG, FLAG) == fingerprint(FLAG)
    assert len({fingerprint(KIND, FLAG), fingerprint(KIND), fingerprint(FLAG)}) == 3


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        (int, tw.Via(tw.u8, int, int), tw.Via(tw.u16, int, int)),
        (int, tw.Custom(print, print), tw.Custom(repr, repr)),
        (tw.u32, tw.Checksum(zlib.crc32), tw.Checksum(zlib.adler32)),
        (float, tw.Angle(1), tw.Angle(2)),
        (tuple[float, float, float, float], tw.Rotation(9), tw.Rotation(10)),
        (str, tw.Alphabet("ab"), tw.Alphabet("abc")),
        (str, tw.Encoding("ascii"), tw.Encoding("latin-1")),
        (tw.u16, tw.ByteOrder("big"), tw.ByteOrder("little")),
        (np.ndarray, tw.ArrayOf(tw.u8), tw.ArrayOf(tw.u16)),
        (Literal[b"ab"], tw.Fixed(2), tw.Fixed(3)),
    ],
)
def test_markers_that_disagree_are_refused(kind, first, second):
    once = tw.fingerprint(reply_with(Annotated[kind, first]))
    assert tw.fingerprint(reply_with(Annotated[kind, first, first])) == once
    with pytest.raises(tw.SchemaError, match=r"Reply\.extra: .* cannot both hold"):
        reply_with(Annotated[kind, first, second])


def test_field_with_two_versions_exists_from_the_later():
    class Hero(tw.Message):
        mana: Annotated[tw.u8, tw.Since(3), tw.Since(2)] = 0

    assert [tw.encode(Hero(5), version=version) for version in (2, 3)] == [b"", b"\x05"]
