"""Declarations with every rule of `lerp` in them, and values to blend."""

import dataclasses
import math
from typing import Annotated, Any, Literal, NamedTuple

import tightwire as tw

Metres = Annotated[float, tw.Range(-100, 100, step=0.001)]
Yaw = Annotated[float, tw.Angle(step=0.001)]
Radians = Annotated[float, tw.Angle(step=math.tau / 4096, turn=math.tau)]
Facing = Annotated[tuple[float, float, float, float], tw.Rotation(20)]


class Spot(NamedTuple):
    x: Metres
    floor: tw.u8 = 0


@dataclasses.dataclass
class Limb:
    bend: Radians
    parts: "list[Limb]"


class Ship(tw.Message, id=1):
    x: Metres = 0
    yaw: Yaw = 0
    facing: Facing = (0, 0, 0, 1)
    health: tw.u8 = 100
    target: Spot | None = None
    trail: list[tuple[float, bool]] = tw.field(default_factory=list)
    crew: dict[str, Spot] = tw.field(default_factory=dict)
    cells: dict[tuple[tw.u8, ...], float] = tw.field(default_factory=dict)
    arm: Limb | None = None
    tag: bytes = b""
    team: Literal[b"red", b"blue"] = b"red"
    extra: Any = None


class Flare(tw.Message, id=2, frozen=True):
    heat: tw.f16 = 0
    size: tw.f32 = 0
    glow: Annotated[tw.f32, tw.Range(-0.1, 0.1)] = 0
    far: float = 0


class Door(tw.Message, id=3):
    ajar: bool
    lock: Annotated[tw.u8 | None, tw.When("ajar", equals=False)]
    swing: Annotated[float, tw.Since(2)] = 0


Entity = Ship | Flare | Door

ENTITIES = [
    Ship(),
    *(
        Ship(
            x=10 * n,
            yaw=yaw,
            facing=facing,
            health=n,
            target=Spot(n, n),
            trail=[(n, n == 1)] * (1 + n // 3),
            crew={"ada": Spot(-n), str(n): Spot(n)},
            cells={(1, 2): n, (n,): 1},
            arm=Limb(2 * n, [Limb(6 - n, [])]),
            tag=bytes([n]),
            team=b"blue",
            extra=[{"n": [n / 2]}, (b"x", [])],
        )
        for n, yaw, facing in [
            (1, 350, (0.6, 0, 0, 0.8)),
            (2, 30, (0, -0.8, 0, -0.6)),
            (3, 180, (-0.6, 0, 0, 0.8)),
        ]
    ),
    Flare(),
    Flare(60000, 3e38, 0.09, 1e308),
    Flare(-60000, -3e38, -0.09, -1e308),
    Flare(math.inf, -math.inf, 0, math.inf),
    Door(False, 7, 1),
    Door(True, None, 3),
]
# None of these lands half way between two steps, where the last bit would decide the rounding.
FRACTIONS = 0, 1, 0.371937, 0.999713, -0.613171, 2.718281
