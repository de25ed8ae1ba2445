"""An integer type with an offset is written as that type would be, wherever it is used."""

from typing import Annotated

import pytest

import tightwire as tw

OFFSET_TYPES = [
    Annotated[int, tw.Range(-1, 65534)],
    Annotated[int, tw.Range(-100, 65435)],
    Annotated[int, tw.Range(1, 65536)],
]
Length = OFFSET_TYPES[0]


class Body(tw.Message, id=7):
    value: tw.u8


@pytest.mark.parametrize("number", OFFSET_TYPES)
@pytest.mark.parametrize("count", [1, 2, 32, 33, 2000])
@pytest.mark.parametrize(
    ("kind", "item"), [(str, "a"), (bytes, b"a"), (list[tw.u8], [97]), (tuple[tw.u8, ...], (97,))]
)
def test_length_has_the_offset_of_its_type(number, count, kind, item):
    value, data = item * count, tw.encode(count, number) + b"a" * count
    for annotation, format in [
        (Annotated[kind, tw.Prefix(number)], None),
        (kind, tw.Format(length=number)),
    ]:
        assert tw.encode(value, annotation, format=format) == data
        assert tw.decode(data, annotation, format=format) == value


@pytest.mark.parametrize("number", OFFSET_TYPES)
def test_size_of_a_message_has_the_offset_of_its_type(number):
    kind, data = Annotated[Body, tw.Prefix(number)], tw.encode(1, number) + b"\x05"
    assert tw.encode(Body(5), kind) == data
    assert tw.decode(data, kind) == Body(5)


@pytest.mark.parametrize("number", OFFSET_TYPES)
def test_id_and_size_of_an_event_have_the_offset_of_their_type(number):
    event = tw.encode(7, number) + b"\x05"
    for size, data in [(None, event), (number, tw.encode(3, number) + event)]:
        protocol = tw.Protocol(Body, ids=number, size=size)
        assert protocol.encode(Body(5)) == data
        assert protocol.decode(data) == [Body(5)]


def test_tag_of_a_union_takes_no_type_with_an_offset():
    class Other(tw.Message, id=9):
        pass

    with pytest.raises(tw.SchemaError, match="does not fit"):
        tw.encode(Body(5), Annotated[Body | Other, Length])


@pytest.mark.parametrize(
    ("kind", "in_format_1"),
    [
        (str, 13268739150388887396),
        (bytes, 13862926436494124405),
        (list[tw.u8], 7091822632181712719),
    ],
)
def test_fingerprint_differs_from_when_the_offset_was_left_out(kind, in_format_1):
    assert tw.fingerprint(Annotated[kind, tw.Prefix(Length)]) != in_format_1


def test_fingerprint_stays_where_the_bytes_did():
    kind = Annotated[dict[tw.u16, tw.u8], tw.Prefix(Length)]
    assert tw.fingerprint(kind) == 13356148179373393420


def test_plain_prefix_reads_short_values_that_were_stored_without_the_offset():
    assert tw.decode(b"\x02\x00hi", Annotated[str, tw.Prefix(tw.Bits(16))]) == "hi"


def test_count_reads_lists_of_any_length_that_were_stored_without_the_offset():
    old_count = tw.Via(tw.u16, lambda n: n + (n > 32), lambda n: n - (n > 32))

    class Stored(tw.Message):
        count: Annotated[int, old_count]
        items: Annotated[list[tw.u8], tw.Count("count")]

    assert tw.decode(b"\x20\x00" + bytes(32), Stored).items == [0] * 32
    assert tw.decode(b"\x22\x00" + bytes(33), Stored).items == [0] * 33
