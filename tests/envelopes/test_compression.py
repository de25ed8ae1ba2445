import random
import sys
import tracemalloc

import pytest

import tightwire as tw
from tightwire._envelopes.compression import _zstd

TEXT = b"the same few words " * 200


def frame(header, *blocks):
    """Compressed data from a zstd frame header and blocks of (kind, size, content)."""
    data = b"\x01" + header
    for index, (kind, size, content) in enumerate(blocks, 1):
        head = size << 3 | ["raw", "run"].index(kind) << 1 | (index == len(blocks))
        data += head.to_bytes(3, "little") + content
    return data


def declaring(size):
    return b"\x80\x38" + size.to_bytes(4, "little")  # with a window of 128 KiB


GIGABYTE = [("run", 1 << 17, b"\0")] * 8192


@pytest.mark.parametrize("data", [TEXT, bytes(3_000_000)], ids=len)
def test_repetitive_data_shrinks_and_comes_back(data):
    small = tw.compress(memoryview(data))
    assert len(small) < len(data) // 20
    assert tw.decompress(bytearray(small)) == data
    assert _zstd().decompress(bytes.fromhex("28b52ffd") + small[1:]) == data


@pytest.mark.parametrize("size", [0, 1, 20, 1200, 300_000])
def test_data_that_does_not_shrink_costs_one_byte(size):
    data = random.Random(0).randbytes(size)
    assert tw.compress(data) == b"\0" + data
    assert tw.decompress(b"\0" + data) == data


def test_golden_bytes_are_read():
    assert tw.decompress(bytes.fromhex("0160e8024d00001061610100e32b8005")) == b"a" * 1000


@pytest.mark.parametrize("data", [TEXT, b"stored", b"\0" * 300])
def test_max_bytes_is_exact(data):
    assert tw.decompress(tw.compress(data), len(data)) == data
    with pytest.raises(tw.DecodeError, match=f"holds {len(data)} bytes, above the max_bytes"):
        tw.decompress(tw.compress(data), max_bytes=len(data) - 1)


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        (declaring(1 << 30), "above the max_bytes of 67108864"),
        (declaring(1 << 18), "zstd frame"),
        (b"\x00\x88", "does not declare its size"),
    ],
)
def test_a_gigabyte_of_zeros_is_refused_in_little_memory(header, reason):
    bomb = frame(header, *GIGABYTE)
    tw.compress(b"")  # so that the import is not counted
    tracemalloc.start()
    try:
        with pytest.raises(tw.DecodeError, match=reason):
            tw.decompress(bomb)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("declared", [0, 3, 5, 1 << 20])
def test_a_frame_must_hold_what_it_declares(declared):
    blocks = ("raw", 4, b"data"), ("raw", 0, b"")
    assert tw.decompress(frame(declaring(4), *blocks)) == b"data"
    with pytest.raises(tw.DecodeError) as caught:
        tw.decompress(frame(declaring(declared), *blocks))
    assert type(caught.value) is tw.DecodeError


@pytest.mark.parametrize("spare", [b"\0", bytes.fromhex("28b52ffd2000010000")])
def test_spare_bytes_or_a_second_frame_are_refused(spare):
    data = tw.compress(TEXT)
    with pytest.raises(tw.DecodeError, match="left over") as caught:
        tw.decompress(data + spare)
    assert caught.value.bit_offset == 8 * len(data)


@pytest.mark.parametrize("data", [TEXT, bytes(3_000_000)], ids=len)
def test_every_proper_prefix_of_a_frame_is_truncated(data):
    small = tw.compress(data)
    for cut in range(len(small)):
        with pytest.raises(tw.TruncatedError):
            tw.decompress(small[:cut])


def test_any_flipped_bit_gives_bytes_within_the_limit_or_a_decode_error():
    data = tw.compress(TEXT)
    for bit in range(8 * len(data)):
        try:
            result = tw.decompress((int.from_bytes(data) ^ 1 << bit).to_bytes(len(data)), 5000)
        except tw.DecodeError:
            continue
        assert len(result) <= 5000


def test_bad_arguments_are_named():
    with pytest.raises(tw.DecodeError, match="starts with the byte 0 or 1, not 40"):
        tw.decompress(_zstd().compress(TEXT))
    with pytest.raises(tw.Error, match="max_bytes must be"):
        tw.decompress(b"\0", -1)
    for call in tw.compress, tw.decompress:
        with pytest.raises(TypeError, match="must be bytes"):
            call("text")


def test_python_that_was_built_without_zstd_says_so(monkeypatch):
    packed = tw.compress(TEXT)
    monkeypatch.setattr(sys, "version_info", (3, 14))
    monkeypatch.setitem(sys.modules, "compression", None)
    for call in tw.compress, tw.decompress:
        with pytest.raises(ModuleNotFoundError, match=r"compression\.zstd, an optional part"):
            call(packed)
