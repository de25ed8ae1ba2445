"""Each preset against the bytes of the class that it is named for."""

import json
from pathlib import Path
from typing import Annotated

import pytest

import tightwire as tw

VECTORS = Path(__file__).with_name("vectors")
PRESETS = {
    "bitbuffer": tw.formats.BITBUFFER,
    "dotnet": tw.formats.DOTNET,
    "godot": tw.formats.GODOT,
    "java": tw.formats.JAVA,
    "lidgren": tw.formats.LIDGREN,
    "unity": tw.formats.UNITY_PACKET,
    "vb6": tw.formats.VB6,
    "vbnet": tw.formats.VBNET,
}
OTHER_TYPES = {"bool": bool, "str": str, "str16": Annotated[str, tw.Prefix(tw.i16)]}


@pytest.fixture(params=PRESETS)
def preset(request):
    cases = json.loads((VECTORS / f"{request.param}.json").read_bytes())["cases"]
    assert len(cases) == 85
    return PRESETS[request.param], cases


def field_type(op, bits=None):
    if op.startswith("array:"):
        return list[field_type(op.removeprefix("array:"))]
    if bits is not None:
        return Annotated[int, tw.Bits(bits, signed=op == "int")]
    return OTHER_TYPES.get(op) or getattr(tw, op)


def write(packet, op, value, *bits):
    method = getattr(packet, f"write_{op}", None)
    return method(value, *bits) if method else packet.write(value, field_type(op))


def read(packet, op, _value, *bits):
    method = getattr(packet, f"read_{op}", None)
    return method(*bits) if method else packet.read(field_type(op))


def message_of(case, **options):
    types = {f"f{i}": field_type(op, *bits) for i, (op, _, *bits) in enumerate(case["ops"])}
    cls = type(tw.Message)("Case", (tw.Message,), {"__annotations__": types}, **options)
    return cls(*(op[1] for op in case["ops"]))


# Values are compared as text, which tells -0.0 from 0.0 and True from 1.


def test_cursor_writes_and_reads_every_case(preset):
    format, cases = preset
    for case in cases:
        packet = tw.Packet(format=format)
        for op in case["ops"]:
            write(packet, *op)
        assert bytes(packet).hex() == case["hex"], case["name"]
        packet = tw.Packet(bytes.fromhex(case["hex"]), format=format)
        values = [read(packet, *op) for op in case["ops"]]
        assert repr(values) == repr([op[1] for op in case["ops"]]), case["name"]
        assert packet.bits_left < 8, case["name"]


def test_messages_and_protocols_write_and_read_every_case(preset):
    format, cases = preset
    for case in cases:
        message, data = message_of(case, id=7, format=format), bytes.fromhex(case["hex"])
        assert tw.encode(message) == data, case["name"]
        assert repr(tw.decode(data, type(message))) == repr(message), case["name"]
        protocol = tw.Protocol(type(message), format=format)
        assert protocol.encode(message) == b"\7" + data, case["name"]
        assert repr(protocol.decode(2 * (b"\7" + data))) == repr([message] * 2), case["name"]


def test_a_case_without_its_last_byte_is_truncated(preset):
    format, cases = preset
    for case in (case for case in cases if case["hex"]):
        types = tuple(field_type(op, *bits) for op, _, *bits in case["ops"])
        with pytest.raises(tw.TruncatedError):
            tw.decode(bytes.fromhex(case["hex"])[:-1], tuple[types], format=format)
