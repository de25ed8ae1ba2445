"""Captured packets of other people's games, against construct and hand-written struct code."""

import json
import random
from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import Any

import tightwire as tw
from benchmarks import a2s_info, f1
from benchmarks.harness import TRACES, Bench, Contender, same_leaves
from benchmarks.results import Comparison
from examples.source_query import Datagram, Info

PACKETS = TRACES.parent / "packets.json"


def run(bench: Bench) -> Iterator[Comparison]:
    if not PACKETS.exists():
        bench.missing.append(str(PACKETS))
        return
    captured = {p["name"]: bytes.fromhex(p["hex"]) for p in json.loads(PACKETS.read_bytes())}
    for title, name, vary, peers in [
        ("F1 telemetry", "f1_22_car_telemetry", reorder_cars, f1),
        ("A2S info", "a2s_info_with_extra_data", recount_players, a2s_info),
        ("A2S info, The Ship", "a2s_info_the_ship", recount_players, a2s_info),
    ]:
        yield from compare(bench, title, bench.draw(partial(vary, captured[name]), 64), peers)


def reorder_cars(data: bytes, rng: random.Random) -> f1.Telemetry:
    packet = tw.decode(data, f1.Telemetry)
    rng.shuffle(packet.car_telemetry_data)
    packet.header.frame_identifier += rng.randrange(100_000)
    return packet


def recount_players(data: bytes, rng: random.Random) -> Datagram:
    packet = tw.decode(data, Datagram)
    assert isinstance(packet.body, Info)
    packet.body.players = rng.randint(0, packet.body.max_players)
    return packet


def compare(bench: Bench, title: str, samples: list[Any], peers: ModuleType) -> list[Comparison]:
    compiled = peers.CONSTRUCT.compile()
    names = vars(peers) | {"tw": tw, "Packet": type(samples[0]), "compiled": compiled}
    ours = Contender("Tightwire", "tw.encode(value)", "tw.decode(data, Packet)", names)
    by_hand = Contender("struct", "pack(value)", "unpack(data)", names)
    construct = Contender(
        "construct",
        "compiled.build(value)",
        "compiled.parse(data)",
        names,
        lambda sample: compiled.parse(tw.encode(sample)),
    )
    result = bench.compare(title, samples, [ours, construct, by_hand], same_body)
    return [result, Comparison(f"{title}, by hand", result.scores[::2])]


def same_body(decoded: Any, sample: Any) -> bool:
    """construct checks a datagram's constant start, and does not return it."""
    return same_leaves(getattr(decoded, "body", decoded), getattr(sample, "body", sample))
