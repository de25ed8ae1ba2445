from typing import Annotated, Any

import pytest

import tightwire as tw
from tests.helpers.random_schemas import random_case
from tightwire.inspect import layout

Three = Annotated[int, tw.Range(0, 7)]


class Point(tw.Message, id=1):
    x: Annotated[float, tw.Range(-512, 512, step=0.01)]
    tag: tw.u16 | None


class Route(tw.Message, id=(255, 2)):
    points: Annotated[list[Point], tw.MaxLen(3)]
    name: Annotated[str, tw.MaxLen(4), tw.Since(2)] = ""


class Counted(tw.Message):
    count: Three
    data: Annotated[bytes, tw.Count("count")]


class Tree(tw.Message):
    children: "list[Tree]"


def test_fields_have_their_widths_at_every_depth():
    point, route = layout(tw.Protocol(Point, Route))
    assert (point.name, point.id, point.least_bytes, point.most_bytes) == ("Point", (1,), 4, 6)
    assert [(f.path, f.description, f.least_bits, f.most_bits) for f in route.fields] == [
        ("points", "list[Point], at most 3", 2, 104),
        ("points[]", "Point", 18, 34),
        ("points[].x", "float -512..512 by 0.01", 17, 17),
        ("points[].tag", "u16 or None", 1, 17),
        ("name", "str, at most 4", 5, 133),
    ]
    assert len(layout(Route, version=1)[0].fields) == 4


@pytest.mark.parametrize("size", [None, tw.u16, tw.varuint])
def test_an_events_sizes_are_those_of_its_smallest_and_largest_value(size):
    protocol = tw.Protocol(Route, size=size)
    (route,) = layout(protocol)
    assert route.least_bytes == len(protocol.encode(Route([])))
    assert route.most_bytes == len(protocol.encode(Route([Point(0, 1)] * 3, "\U0001f600" * 4)))


@pytest.mark.parametrize(
    ("type", "smallest", "largest"),
    [
        (int, 0, -(2**63)),
        (Annotated[tw.varuint, tw.Range(200, 20000)], 200, 20000),
        (Annotated[tw.varint, tw.Range(-65, 5)], 0, -65),
        (tw.chain, 0, 65535),
        (tw.metasize, 0, 2**64 - 1),
        (Annotated[bytes, tw.Prefix(tw.u8)], b"", bytes(255)),
        (Annotated[str, tw.Until(0), tw.Encoding("utf-16-le"), tw.MaxLen(1)], "", "\U0001f600"),
        (Counted, Counted(0, b""), Counted(7, bytes(7))),
        (Annotated[tuple[Three, bytes], tw.Prefix(tw.u8)], (0, b""), (0, bytes(252))),
        (
            Annotated[list[tuple[Annotated[Three, tw.Align()], bool]], tw.MaxLen(1000)],
            [],
            [(0, True)] * 1000,
        ),
        (Annotated[list[Three], tw.Fixed(1001)], [0] * 1001, [0] * 1001),
    ],
)
def test_sizes_are_exact(type, smallest, largest):
    (found,) = layout(type)
    sizes = len(tw.encode(smallest, type)), len(tw.encode(largest, type))
    assert (found.least_bytes, found.most_bytes) == sizes


@pytest.mark.parametrize("type", [str, Any, Tree, Annotated[bytes, tw.Prefix(tw.u32)]])
def test_some_types_have_no_largest_size(type):
    assert layout(type)[0].most_bytes is None


@pytest.mark.parametrize("seed", range(60))
def test_no_value_falls_outside_the_sizes(seed):
    case = random_case(seed)
    (root,) = layout(case.module.ROOT, version=case.version)
    sized = [(root, tw.encode(each, version=case.version)) for each in case.values(4)]
    events = {each.name: each for each in layout(case.module.PROTOCOL)}
    for event in [event for packet in case.packets(2) for event in packet]:
        sized.append((events[type(event).__name__], case.module.PROTOCOL.encode(event)))
    for found, data in sized:
        assert found.least_bytes <= len(data) <= (found.most_bytes or len(data))
