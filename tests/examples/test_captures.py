"""Packets from real games and radios, each described with markers and no Custom."""

import json
import random
import uuid
from typing import Annotated

import pytest

import tightwire as tw
from benchmarks import f1
from examples import minecraft_ping, source_query
from tests.examples import games, radio


def plain(value):
    """A value as the captures' JSON has it."""
    if isinstance(value, tw.Message):
        names = (name for name in value.__match_args__ if not name.startswith("_"))
        return {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, uuid.UUID):
        return str(value)
    return value.hex() if isinstance(value, bytes) else value


def id_of(message):
    return message.__tightwire__.id[0]


# A capture also lists ids, sizes and flags that a declaration implies, and it groups some fields
# in another way. These give its view of a decoded value.


def minecraft_values(event):
    size = len(tw.encode(event, format=minecraft_ping.MINECRAFT)) + 1
    values = plain(event) | {"length": size, "packet_id": id_of(event)}
    if isinstance(event, games.LoginStart):
        values["has_signature"] = event.signature_data is not None
        values["has_uuid"] = event.uuid is not None
    return values


def source_values(datagram):
    body = datagram.body
    count = {"count": len(body.players)} if isinstance(body, source_query.Players) else {}
    return plain(body) | {"kind": id_of(body)} | count


def teeworlds_values(packet):
    values = plain(packet)
    for chunk, view in zip(packet.chunks, values["chunks"], strict=True):
        id = id_of(chunk.message)
        size = len(tw.encode(chunk.message, games.Payload, format=games.NETWORK))
        view.update(vital=chunk.sequence is not None, size=size)
        view.update(system=id % 2 == 1, message_id=id // 2)
    return values


def present(message):
    return {name: value for name, value in plain(message).items() if value is not None}


def squitter_values(squitter):
    values = present(squitter)
    body = values.pop("identification", {}) | values.pop("velocity", {})
    return values | body


def ais_values(event):
    return plain(event) | {"msg_type": id_of(event)}


def rcon_values(frame):
    return plain(frame) | {"size": len(tw.encode(frame))}


LAYOUTS = {
    "minecraft_handshake": (minecraft_ping.state(games.Handshake), minecraft_values),
    "minecraft_login_start_1_19_2": (minecraft_ping.state(games.LoginStart), minecraft_values),
    "minecraft_position": (games.Position, plain),
    "a2s_info_with_extra_data": (source_query.Datagram, source_values),
    "a2s_info_the_ship": (source_query.Datagram, source_values),
    "a2s_player": (source_query.Datagram, source_values),
    "f1_22_car_telemetry": (f1.Telemetry, plain),
    "f1_22_event_start_lights": (games.RaceEvent, present),
    "teeworlds_map_change": (games.Teeworlds, teeworlds_values),
    "teeworlds_three_chunks": (games.Teeworlds, teeworlds_values),
    "ais_type_1_position_report": (radio.AIS, ais_values),
    "ais_type_5_static_and_voyage": (radio.AIS, ais_values),
    "adsb_identification": (radio.Squitter, squitter_values),
    "adsb_airborne_velocity": (radio.Squitter, squitter_values),
    "raknet_unconnected_pong": (games.UnconnectedPong, plain),
    "source_rcon_command": (Annotated[games.Rcon, tw.Prefix(tw.i32)], rcon_values),
}
each_capture = pytest.mark.parametrize("name", LAYOUTS)


@pytest.fixture(scope="module")
def captures(shared):
    return {each["name"]: each for each in json.loads((shared / "packets.json").read_bytes())}


def decode(data, layout):
    return layout.decode(data) if isinstance(layout, tw.Protocol) else [tw.decode(data, layout)]


def encode(values, layout):
    return layout.encode(*values) if isinstance(layout, tw.Protocol) else tw.encode(*values, layout)


def test_every_capture_has_a_layout(captures):
    assert captures.keys() == LAYOUTS.keys()


@each_capture
def test_capture_decodes_to_its_values_and_encodes_back(name, captures):
    (layout, view), data = LAYOUTS[name], bytes.fromhex(captures[name]["hex"])
    (value,) = decode(data, layout)
    # As text, which tells -0.0 from 0.0 and True from 1.
    got, wanted = view(value), captures[name]["values"]
    assert json.dumps(got, sort_keys=True) == json.dumps(wanted, sort_keys=True)
    assert encode([value], layout) == data


@each_capture
def test_damaged_capture_is_refused_or_decodes_to_a_valid_value(name, captures):
    layout, data, rng = LAYOUTS[name][0], bytes.fromhex(captures[name]["hex"]), random.Random(0)
    damaged = [data[:size] for size in range(len(data))]
    for at in rng.choices(range(len(data)), k=500):
        damaged.append(data[:at] + rng.randbytes(rng.randrange(3)) + data[at + 1 :])
    for each in damaged:
        try:
            values = decode(each, layout)
        except tw.DecodeError:
            continue
        again = encode(values, layout)
        assert encode(decode(again, layout), layout) == again
