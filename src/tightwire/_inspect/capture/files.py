"""The frames of a pcap or pcapng file, one at a time."""

import io
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from dpkt import UnpackError, pcap, pcapng

from tightwire._inspect.capture import PCAPNG_MAGIC, DamagedFileError

MOST_RECORD_BYTES = 16 << 20
MOST_INTERFACES = 1 << 16


class Frame(NamedTuple):
    # Seconds. A pcapng file's simple blocks have none.
    time: float | None
    link_type: int
    data: bytes
    interface: int = 0


def read_frames(file: io.BufferedReader) -> Iterator[Frame]:
    """Raises `DamagedFileError` after the last frame that is whole."""
    read = _pcapng if file.peek(4).startswith(PCAPNG_MAGIC) else _pcap
    try:
        yield from read(_WholeReads(file))
    except EOFError:
        return
    except (UnpackError, struct.error, UnicodeError):
        raise DamagedFileError("a record of the file is malformed") from None


class _WholeReads:
    """dpkt trusts each length in a file, and takes a short read for a whole one."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file

    def require_more(self) -> None:
        if not self._file.peek(1):
            raise EOFError

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MOST_RECORD_BYTES:
            raise DamagedFileError("a record of the file has an impossible length")
        data = self._file.read(size)
        if len(data) < size:
            raise DamagedFileError("the file ends inside a record")
        return data


def _pcap(file: _WholeReads) -> Iterator[Frame]:
    reader = pcap.Reader(file)
    link_type = reader.datalink() & 0xFFFF  # The higher bits describe the frames' checksums.
    while True:
        file.require_more()
        time, data = next(reader)
        yield Frame(float(time), link_type, data)


class _Interface(NamedTuple):
    link_type: int
    ticks_per_second: int
    offset: int
    snap_length: int


def _pcapng(file: _WholeReads) -> Iterator[Frame]:
    """dpkt's own reader would give all frames the first interface's link type and clock."""
    interfaces: list[_Interface] = []
    for kind, order, block in _blocks(file):
        if kind == pcapng.PCAPNG_BT_SHB:
            interfaces = []
        elif kind == pcapng.PCAPNG_BT_IDB:
            if len(interfaces) == MOST_INTERFACES:
                raise DamagedFileError(f"the file has over {MOST_INTERFACES:,} interfaces")
            interfaces.append(_interface(_parsed("InterfaceDescriptionBlock", order, block), order))
        elif kind in (pcapng.PCAPNG_BT_EPB, pcapng.PCAPNG_BT_PB):
            name = "EnhancedPacketBlock" if kind == pcapng.PCAPNG_BT_EPB else "PacketBlock"
            packet = _parsed(name, order, block)
            on = _described(interfaces, packet.iface_id)
            time = on.offset + (packet.ts_high << 32 | packet.ts_low) / on.ticks_per_second
            yield Frame(time, on.link_type, packet.pkt_data, packet.iface_id)
        elif kind == pcapng.PCAPNG_BT_SPB:
            on = _described(interfaces, 0)
            (length,) = struct.unpack_from(order + "I", block, 8)
            yield Frame(None, on.link_type, block[12:-4][: min(length, on.snap_length or length)])


def _blocks(file: _WholeReads) -> Iterator[tuple[int, str, bytes]]:
    order = "<"
    while True:
        file.require_more()
        head = file.read(12)
        if head.startswith(PCAPNG_MAGIC):
            order = ">" if int.from_bytes(head[8:]) == pcapng.BYTE_ORDER_MAGIC else "<"
        kind, length = struct.unpack_from(order + "II", head)
        yield kind, order, head + file.read(length - 12)


def _parsed(name: str, order: str, block: bytes) -> Any:
    return getattr(pcapng, name + "LE" if order == "<" else name)(block)


def _interface(description: Any, order: str) -> _Interface:
    options = {option.code: option.data for option in description.opts}
    (resolution,) = struct.unpack("B", options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, b"\6"))
    (offset,) = struct.unpack(order + "q", options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, bytes(8)))
    ticks = (2 if resolution & 0x80 else 10) ** (resolution & 0x7F)
    return _Interface(description.linktype, ticks, offset, description.snaplen)


def _described(interfaces: list[_Interface], index: int) -> _Interface:
    if index >= len(interfaces):
        raise DamagedFileError(f"a frame is from interface {index}, which is not described")
    return interfaces[index]
