"""Declarations for what ships (AIS) and aircraft (ADS-B) broadcast."""

from typing import Annotated, Literal

import tightwire as tw
from tests.examples.games import NETWORK, bits

SIX_BIT = "".join(chr(code + 64 if code < 32 else code) for code in range(64))


def text(characters):
    return Annotated[str, tw.Alphabet(SIX_BIT), tw.Fixed(characters)]


def tenths(n):
    return Annotated[float, tw.Range(0, (2**n - 1) / 10, step=0.1), tw.Bits(n)]


def degrees(most, n):
    return Annotated[float, tw.Range(-most, most, step=1 / 600_000), tw.Bits(n, signed=True)]


class Vessel(tw.Message):
    repeat: bits(2)
    mmsi: bits(30)


class PositionReport(Vessel, id=1):
    status: bits(4)
    turn: tw.i8
    speed: tenths(10)
    accuracy: bool
    lon: degrees(181, 28)
    lat: degrees(91, 27)
    course: tenths(12)
    heading: bits(9)
    second: bits(6)
    maneuver: bits(2)
    spare: bits(3)
    raim: bool
    radio: bits(19)


class Voyage(Vessel, id=5):
    ais_version: bits(2)
    imo: bits(30)
    callsign: text(7)
    shipname: text(20)
    ship_type: tw.u8
    to_bow: bits(9)
    to_stern: bits(9)
    to_port: bits(6)
    to_starboard: bits(6)
    epfd: bits(4)
    month: bits(4)
    day: bits(5)
    hour: bits(5)
    minute: bits(6)
    draught: tenths(8)
    destination: text(20)
    dte: bool
    spare: bits(1)


AIS = tw.Protocol(PositionReport, Voyage, ids=bits(6), format=NETWORK)


def crc24(data):
    remainder = int.from_bytes(data) << 24
    while remainder >> 24:
        remainder ^= 0x1FFF409 << remainder.bit_length() - 25
    return remainder


def speed(n, unit):
    """A sign, then one more than the count of units; zero is for no data."""

    def to_wire(value):
        return (False, 0) if value is None else (value < 0, abs(value) // unit + 1)

    def from_wire(wire):
        negative, count = wire
        return (count - 1) * (-unit if negative else unit) if count else None

    return Annotated[object, tw.Via(tuple[bool, bits(n)], to_wire, from_wire)]


class Identification(tw.Message):
    category: bits(3)
    callsign: text(8)


class Velocity(tw.Message):
    subtype: Annotated[Literal[1], tw.Bits(3)]
    intent_change: bool
    ifr: bool
    nac_v: bits(3)
    velocity_east: speed(10, 1)
    velocity_north: speed(10, 1)
    vertical_rate_source: bits(1)
    vertical_rate: speed(9, 64)
    reserved: bits(2)
    geo_minus_baro: speed(7, 25)


class Squitter(tw.Message, format=NETWORK):
    df: Annotated[Literal[17], tw.Bits(5)]
    capability: bits(3)
    icao: bits(24)
    typecode: bits(5)
    identification: Annotated[Identification | None, tw.When("typecode", equals=4)]
    velocity: Annotated[Velocity | None, tw.When("typecode", equals=19)]
    crc: Annotated[bits(24), tw.Checksum(crc24)]
