"""Carries a server's or a client's packets over a non-blocking UDP socket."""

import contextlib
import heapq
import random
import socket
import time
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from .client import Client
from .server import Server

Address = tuple[str, int]


class Endpoint:
    def __init__(self) -> None:
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.setblocking(False)

    def close(self) -> None:
        self.socket.close()

    def _arrivals(self) -> Iterator[tuple[bytes, Address]]:
        for _ in range(1000):  # A flood must not stop the clock.
            try:
                yield self.socket.recvfrom(65536)
            except BlockingIOError:
                return
            except OSError:
                pass  # Word that an earlier packet found no route, or nobody listening.

    def _send(self, packet: bytes, address: Any = None) -> None:
        with contextlib.suppress(OSError):  # A full buffer or a lost route is one more lost packet.
            if address:
                self.socket.sendto(packet, address)
            else:
                self.socket.send(packet)


class UdpServer(Endpoint):
    def __init__(self, server: Server, address: Address) -> None:
        super().__init__()
        self.server = server
        self.socket.bind(address)

    def tick(self) -> dict[Hashable, bytes]:
        """Plays one tick. Returns the packets for players who came by another transport."""
        for packet, sender in self._arrivals():
            if reply := self.server.receive(sender, packet):
                self._send(reply, sender)
        packets = self.server.tick()
        for address in [each for each in packets if isinstance(each, tuple)]:
            self._send(packets.pop(address), address)
        return packets


class UdpClient(Endpoint):
    """`loss` is the share of packets to drop, and `delay` the seconds to add, in each direction."""

    def __init__(
        self, client: Client, address: Address, loss: float = 0, delay: float = 0, seed: Any = None
    ) -> None:
        super().__init__()
        self.client = client
        self.socket.connect(address)  # The system now drops what anyone else sends.
        dice = random.Random(seed)
        self._up, self._down = BadLine(loss, delay, dice), BadLine(loss, delay, dice)

    def poll(self) -> None:
        for packet in self._down.carry(packet for packet, _ in self._arrivals()):
            self.client.receive(packet)
        self.send()

    def send(self, *packets: bytes) -> None:
        for packet in self._up.carry(packets):
            self._send(packet)

    def close(self) -> None:
        self._send(self.client.leave())
        super().close()


class BadLine:
    """Loses packets, and delays them unevenly enough to change their order."""

    def __init__(self, loss: float, delay: float, dice: random.Random) -> None:
        self._loss, self._delay, self._dice = loss, delay, dice
        self._under_way: list[tuple[float, bytes]] = []

    def carry(self, packets: Iterable[bytes]) -> Iterator[bytes]:
        """Takes these packets in, and yields those whose time has come."""
        for packet in packets:
            if self._dice.random() >= self._loss:
                due = time.monotonic() + self._delay * self._dice.uniform(0.75, 1.25)
                heapq.heappush(self._under_way, (due, packet))
        while self._under_way and self._under_way[0][0] <= time.monotonic():
            yield heapq.heappop(self._under_way)[1]
