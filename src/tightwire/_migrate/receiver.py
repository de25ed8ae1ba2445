"""Format-1 packets to worlds: headers, the choice of baseline, and values.

A full snapshot starts with the byte 1, then its sequence as a little-endian u32. A delta starts
with a little-endian u16: twice the low 15 bits of its baseline's sequence.
"""

from dataclasses import replace
from typing import Any

from tightwire import _core
from tightwire._declare.errors import DecodeError, TruncatedError
from tightwire._migrate.frames import WAITING, Entry, Frame, FrameReader, Limits, empty_frame
from tightwire._migrate.rows import blob_bytes, packed
from tightwire._wire.columns import layout_of
from tightwire._wire.forms import Schema

_MOST_AGE = 64
# A baseline further back than this is taken to lie ahead.
_MOST_BEHIND = 16384 + _MOST_AGE
_FIRST_BYTES_OF_FORMAT_2 = 3, 5, 7


class Receiver:
    def __init__(self, schema: Schema, limits: Limits) -> None:
        layout = layout_of(schema, by_item=False)
        self._kinds, self._kind_bits = [columns for _, columns in layout.kinds], layout.kind_bits
        self._codec = _core.Compiled(replace(layout.packed, name=""))
        self._limits, self._empty = limits, empty_frame(self._kinds)
        # By sequence.
        self._frames: dict[int, Frame] = {}
        self._newest = 0
        # The entries of the last world that was given out.
        self._view: dict[int, Entry] = {}

    def decode(self, packet: bytes) -> dict[int, Any] | None:
        """None for a packet that is no newer. Changes nothing if it raises."""
        is_full = bool(packet and packet[0] & 1)
        if is_full and packet[0] in _FIRST_BYTES_OF_FORMAT_2:
            raise DecodeError("it is not format 1: read format 2 with SnapshotReceiver")
        if is_full and packet[0] != 1:
            raise DecodeError(f"it is not format 1, in which no packet starts with {packet[0]}")
        size = 5 if is_full else 2
        if len(packet) < size:
            raise TruncatedError(f"the header needs {size} bytes, with {len(packet)} here")
        header, body = int.from_bytes(packet[:size], "little"), packet[size:]
        return self._full(header >> 8, body) if is_full else self._delta(header >> 1, body)

    def _full(self, sequence: int, body: bytes) -> dict[int, Any] | None:
        if self._frames and not 0 < (sequence - self._newest) % 2**32 < 2**31:
            return None
        frame = FrameReader(body, self._empty, self._limits).read_frame(1)
        return self._accept(sequence, frame, _MOST_AGE)

    def _delta(self, named: int, body: bytes) -> dict[int, Any] | None:
        behind = (self._newest - named) % 2**15
        if not self._frames or behind > _MOST_BEHIND:
            raise DecodeError("it is a delta against one that was never received")
        baseline = self._frames.get((self._newest - behind) % 2**32)
        if baseline is None:
            return None
        reader = FrameReader(body, baseline, self._limits)
        if (age := reader.read_age()) <= behind:
            return None
        # A sender's baseline never moves back, so nothing older than this one is needed again.
        return self._accept((self._newest - behind + age) % 2**32, reader.read_frame(age), age)

    def _accept(self, sequence: int, frame: Frame, keep_back: int) -> dict[int, Any]:
        view = {}
        for entry in frame.entries:
            shown = self._view.get(entry.id) if entry.history % 4 == WAITING else entry
            if shown and shown.kind == entry.kind:
                view[entry.id] = shown
        self._limits.check_blobs(sum(blob_bytes(entry.row) for entry in view.values()))
        world = {id: self._value(entry) for id, entry in view.items()}

        keep_back = min(keep_back, _MOST_AGE - 1)
        self._frames = {
            at: kept for at, kept in self._frames.items() if (sequence - at) % 2**32 <= keep_back
        }
        self._frames[sequence], self._newest, self._view = frame, sequence, view
        return world

    def _value(self, entry: Entry) -> Any:
        data = packed(entry.kind, self._kind_bits, self._kinds[entry.kind], entry.row)
        try:
            return self._codec.decode(data)
        except DecodeError as error:
            # The offset is one in the packed form, which is no place in the packet.
            error.path, error.bit_offset = f"world[{entry.id}]{error.path}", 0
            raise
