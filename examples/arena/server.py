"""The server, with no I/O: packets in, packets out. An address is whatever names a client."""

import math
import secrets
from collections import OrderedDict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import tightwire as tw

from . import protocol as wire
from .game import PILLARS, Game, Ship
from .protocol import Buttons, Entity, Reason, to_client, to_server

# A Snapshot event spends 5 bytes on its id, tick and length.
WORLD_BUDGET = wire.MAX_PACKET - 5
# A flood of forged Joins takes a second to push out an honest one, at the rate that UDP is read.
MAX_OFFERS = 30_000


class Offer(NamedTuple):
    """What a Join is promised. It takes no seat until its token comes back."""

    player: int
    name: str
    token: int


@dataclass
class Seat:
    player: int
    token: int
    heard: int
    sender: tw.SnapshotSender[Entity] = field(default_factory=lambda: tw.SnapshotSender(Entity))
    sequence: int = 0
    inputs: deque[wire.Input] = field(default_factory=deque)


class Server:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.seats: dict[Hashable, Seat] = {}
        self._offers: OrderedDict[Hashable, Offer] = OrderedDict()
        self._last_offered = -1
        self._world: tw.SnapshotWorld[Entity] = tw.SnapshotWorld(Entity)

    def receive(self, address: Hashable, packet: bytes) -> bytes | None:
        """Takes a packet from anyone at all, and returns the reply if there is one."""
        try:
            events = to_server.decode(packet)
        except tw.DecodeError:
            return None
        reply = None
        for event in events:
            known = self.seats.get(address) or self._offers.get(address)
            match event:
                case wire.Join() if reply is None:
                    reply = self._answer(address, event)
                case wire.Inputs(token) if known and token == known.token:
                    if isinstance(known, Seat):
                        self._take_inputs(known, event)
                    elif known.player in self.game.ships:  # Another was quicker to take it up.
                        reply = self._offer(address, known.name)
                    else:
                        self._take_inputs(self._seat(address), event)
                case wire.Leave(token) if known and token == known.token:
                    self.remove(address)
        return None if reply is None else to_client.encode(reply)

    def tick(self) -> dict[Hashable, bytes]:
        """Plays one tick, and returns each player's packet."""
        game = self.game
        for address, seat in list(self.seats.items()):
            if game.now - seat.heard > wire.TIMEOUT_TICKS:
                self.remove(address)
            elif seat.inputs:
                game.ships[seat.player].input = seat.inputs.popleft()
        game.step()

        self._world.capture(game.world())  # Checked and quantised once, for every client.
        ships_first = dict.fromkeys(game.ships, 4.0)
        packets = {}
        for address, seat in self.seats.items():
            priority = ships_first | {seat.player: math.inf}
            world = seat.sender.encode(self._world, max_bytes=WORLD_BUDGET, priority=priority)
            packets[address] = to_client.encode(wire.Snapshot(game.round_tick, world))
        return packets

    def remove(self, address: Hashable) -> None:
        self._offers.pop(address, None)
        if seat := self.seats.pop(address, None):
            self.game.ships.pop(seat.player, None)

    def _answer(self, address: Hashable, join: wire.Join) -> wire.Welcome | wire.Refused:
        try:
            wire.hello.agree(join.hello)
        except tw.DecodeError:
            return wire.Refused(Reason.OTHER_VERSION)
        if known := self.seats.get(address) or self._offers.get(address):
            return wire.Welcome(known.player, known.token, PILLARS)
        return self._offer(address, join.name)

    def _offer(self, address: Hashable, name: str) -> wire.Welcome | wire.Refused:
        self._offers.pop(address, None)
        if not (free := set(range(wire.MAX_PLAYERS)) - self.game.ships.keys()):
            return wire.Refused(Reason.SERVER_FULL)
        # Ids are offered in turn, so that players who join together get different ones.
        player = min((id for id in free if id > self._last_offered), default=min(free))
        self._last_offered = player
        offer = self._offers[address] = Offer(player, name, secrets.randbits(32))
        if len(self._offers) > MAX_OFFERS:
            self._offers.popitem(last=False)
        return wire.Welcome(player, offer.token, PILLARS)

    def _seat(self, address: Hashable) -> Seat:
        """The token has come back, so the address is not forged, and may be sent snapshots."""
        player, name, token = self._offers.pop(address)
        self.game.ships[player] = Ship(0j, name=name)
        seat = self.seats[address] = Seat(player, token, self.game.now)
        return seat

    def _take_inputs(self, seat: Seat, inputs: wire.Inputs) -> None:
        seat.heard = self.game.now
        seat.sender.ack(inputs.ack)
        unseen = (inputs.sequence - seat.sequence) & 0xFFFF
        if 0 < unseen < 0x8000:  # Else it is a copy, or a later packet overtook it.
            seat.sequence = inputs.sequence
            seat.inputs.extend(inputs.recent[-unseen:])
            # Playing all of a late bunch would add lag for good. Skip the oldest, but not its taps.
            while len(seat.inputs) > wire.REDUNDANCY:
                taps = seat.inputs.popleft().buttons & (Buttons.FIRE | Buttons.DASH)
                seat.inputs[0].buttons |= taps
