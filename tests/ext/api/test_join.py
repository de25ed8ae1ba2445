import json
import random
from pathlib import Path

import pytest

import tightwire as tw
from tightwire.package import join, split

CASES = json.loads((Path(__file__).parents[2] / "declare/vectors/gml.json").read_bytes())["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_vectors_join_and_split_exactly(case):
    pieces = [bytes.fromhex(piece) for _, piece in case["ops"]]
    assert join(pieces).hex() == case["hex"]
    assert split(bytes.fromhex(case["hex"])) == pieces


@pytest.mark.parametrize("offset", range(8))
def test_pieces_of_every_length_round_trip_at_every_offset(offset):
    rng = random.Random(offset)
    for size in *range(40), 255, 256, 1500, 1536, 70_000:
        pieces = [b""] * offset + [rng.randbytes(size), b"\0"]
        assert split(join(pieces)) == pieces


def test_a_size_too_long_for_one_word_round_trips():
    pieces = [b"", b"\xa5" * 2**24, b"end"]
    assert split(join(pieces)) == pieces


def test_any_iterable_of_buffers_is_joined():
    pieces = iter([bytearray(b"ab"), memoryview(b"c-d-")[::2], memoryview(b"efgh").cast("H")])
    assert split(bytearray(join(pieces))) == [b"ab", b"cd", b"efgh"]


@pytest.mark.parametrize(("pieces", "path"), [([b"", "text"], "[1]"), (b"one piece", "[0]")])
def test_a_piece_that_is_not_bytes_is_refused(pieces, path):
    with pytest.raises(tw.EncodeError, match="expected bytes") as caught:
        join(pieces)
    assert caught.value.path == path


@pytest.mark.parametrize(
    ("bits", "reason"),
    [
        ("1" + "0001100" + "1010", "a piece of 4 bits is not whole bytes"),
        ("1" + "00000101000" + "1" * 8, "longer than its value needs"),
        ("1" + "0" * 65 + "1" * 70, "past 64 bits"),
        ("1" + "0" * 64 + "1" * 62 + "000", "with 6 left"),
        ("1" + "0" * 15, "the rest of the meta size"),
        ("1" + "0000001", "the rest of the meta size"),
    ],
)
def test_a_bad_size_is_refused_with_its_place(bits, reason):
    bits += "0" * (-len(bits) % 8)
    with pytest.raises(tw.DecodeError, match=reason) as caught:
        split(int(bits, 2).to_bytes(len(bits) // 8))
    assert (caught.value.path, caught.value.bit_offset) == ("[1]", 1)


def test_every_cut_inside_a_piece_is_truncated():
    data = join([bytes(range(200))])
    for cut in range(1, len(data)):
        with pytest.raises(tw.TruncatedError):
            split(data[:cut])
