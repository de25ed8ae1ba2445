"""Declarations for the profile tests."""

from typing import Annotated

import tightwire as tw


class Move(tw.Message, id=1):
    x: Annotated[float, tw.Range(-512, 512, step=0.01)]
    tick: tw.u32
    sprint: Annotated[bool, tw.Since(2)] = False
    stamina: Annotated[tw.u8, tw.Since(3)] = 0


class Say(tw.Message, id=2):
    text: str


protocol = tw.Protocol(Move, Say)
EVENTS = [Move(tick / 4, tick) if tick % 3 else Say("hi" * tick) for tick in range(40)]
PACKETS = [protocol.encode(event) for event in EVENTS]
STREAM = b"".join(PACKETS)
