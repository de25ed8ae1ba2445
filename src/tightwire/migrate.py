"""Opens data that earlier releases stored, in formats that are no longer written."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from tightwire import _core
from tightwire._declare.errors import DecodeError
from tightwire._declare.markers import whole_number
from tightwire._migrate.frames import Limits
from tightwire._migrate.receiver import Receiver

__all__ = ["snapshots"]


def snapshots(
    packets: Iterable[bytes | bytearray | memoryview],
    type: object,
    *,
    version: int | None = None,
    max_entities: int = 16384,
    max_blob_bytes: int = 262144,
) -> Iterator[dict[int, Any] | None]:
    """Yields a world for each snapshot packet of format 1, or None for one that is no newer.

    `type` and the options are those that the packets' receiver had. A refused packet raises
    `DecodeError`, with a path such as `packets[3]`, and changes nothing: the same iterator then
    goes on with the next packet. Raises `SchemaError` at once for a bad type or option.

        for world in tightwire.migrate.snapshots(stored, Entity):
            if world is not None:
                upgraded.append(sender.encode(world))
    """
    if isinstance(packets, bytes | bytearray | memoryview):
        raise TypeError("packets must be an iterable of packets, not the bytes of one")
    limits = Limits(
        whole_number("max_entities", max_entities), whole_number("max_blob_bytes", max_blob_bytes)
    )
    receiver = Receiver(_core.schema_of(type, None, version), limits)

    def read(index: int, packet: bytes | bytearray | memoryview) -> dict[int, Any] | None:
        try:
            return receiver.decode(_core.frozen_bytes(packet))
        except DecodeError as error:
            error.args, error.path = (str(error),), f"packets[{index}]"
            raise

    # Not a generator, which an error would end.
    return map(read, count(), packets)
