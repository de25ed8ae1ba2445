"""A profile of snapshots, which only their sender can take apart."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

from tightwire._core import SnapshotSender, SnapshotWorld
from tightwire._inspect.profile.report import Profile
from tightwire._inspect.profile.result import EventProfile, FieldProfile
from tightwire._inspect.profile.timeline import Timeline

_T = TypeVar("_T")
_NAME = "Snapshot"


class ProfiledSender(Generic[_T]):
    """Stands in for a `SnapshotSender`, and adds up where the bits of its packets go.

    The packets stay the same, and take longer to make.

        sender = ProfiledSender(tw.SnapshotSender(Entity))
        data = sender.encode(world)
        print(sender.profile())
    """

    __module__ = "tightwire.inspect"

    def __init__(self, sender: SnapshotSender[_T], /) -> None:
        self._sender = sender
        self._packets = 0
        self._bits: defaultdict[str, float] = defaultdict(float)
        self._timeline = Timeline(1)

    def encode(
        self,
        world: Mapping[int, _T] | SnapshotWorld[_T],
        *,
        visible: Iterable[int] | None = None,
        max_bytes: int | None = None,
        priority: Mapping[int, float] | None = None,
    ) -> bytes:
        """As `SnapshotSender.encode`."""
        self._sender._start_profile()
        data = self._sender.encode(world, visible=visible, max_bytes=max_bytes, priority=priority)
        for path, bits in self._sender._profile().items():
            self._bits[path] += bits
        self._timeline.add(self._packets, _NAME, len(data))
        self._packets += 1
        return data

    def ack(self, ack: int | None, /) -> None:
        """As `SnapshotSender.ack`."""
        self._sender.ack(ack)

    def profile(self) -> Profile:
        """The packets so far, as one event. Each field's `count` is that of the packets."""
        over_time = self._timeline.series(_NAME)
        fields = tuple(
            FieldProfile(path, "value", self._packets, bits)
            for path, bits in sorted(self._bits.items(), key=lambda item: -item[1])
        )
        event = EventProfile(_NAME, self._packets, sum(over_time), 0, fields, over_time)
        events = (event,) if self._packets else ()
        return Profile(self._packets, event.bytes, None, self._timeline.interval, events)
