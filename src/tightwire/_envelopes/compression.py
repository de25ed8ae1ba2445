"""Compression: one byte for the method, then the data as it is or as a Zstandard frame."""

import sys
from typing import Any

from tightwire._core import frozen_bytes
from tightwire._declare.errors import DecodeError, TruncatedError
from tightwire._declare.markers import whole_number

_STORED = b"\x00"
_ZSTD = b"\x01"
# Every frame starts with it, so it is not sent.
_MAGIC = b"\x28\xb5\x2f\xfd"
_LONGEST_HEADER = 18


def compress(data: bytes | bytearray | memoryview) -> bytes:
    """Returns `data` compressed with zstd or, where that does not help, one byte longer.

    Compress before sealing: sealed bytes do not shrink.

        packet = tw.compress(tw.encode(level))
    """
    data = frozen_bytes(data)
    frame = memoryview(_zstd().compress(data))[len(_MAGIC) :]
    return _ZSTD + frame if len(frame) < len(data) else _STORED + data


def decompress(data: bytes | bytearray | memoryview, max_bytes: int = 64 << 20) -> bytes:
    """Returns what `compress` was given.

    Raises `DecodeError` for bad data, and for a result of over `max_bytes` before making any of it.

        level = tw.decode(tw.decompress(packet, max_bytes=1 << 20), Level)
    """
    max_bytes = whole_number("max_bytes", max_bytes, 0, sys.maxsize - 1)
    data = frozen_bytes(data)
    if data.startswith(_STORED):
        _check_size(len(data) - 1, max_bytes)
        return data[1:]
    if data.startswith(_ZSTD):
        return _expand(_MAGIC + memoryview(data)[1:], max_bytes)
    if not data:
        raise TruncatedError("compressed data has at least 1 byte")
    raise DecodeError(f"compressed data starts with the byte 0 or 1, not {data[0]}")


def _expand(frame: bytes, max_bytes: int) -> bytes:
    zstd = _zstd()
    decompressor = zstd.ZstdDecompressor()
    try:
        # Zeros complete a header that was cut. They can only make its size smaller.
        header = frame[:_LONGEST_HEADER].ljust(_LONGEST_HEADER, b"\0")
        size = zstd.get_frame_info(header).decompressed_size
        # The size also caps zstd's window, for which a few bytes could otherwise claim 128 MiB.
        if size is None and len(frame) > len(_MAGIC):
            raise _bad_frame("does not declare its size")
        _check_size(size or 0, max_bytes)
        result: bytes = decompressor.decompress(frame, (size or 0) + 1)
    except zstd.ZstdError as error:
        raise _bad_frame(f"is not valid: {error}") from None
    # zstd 1.5 does not always hold a frame to the size that it declares.
    if len(result) > (size or 0) or (decompressor.eof and len(result) != size):
        raise _bad_frame(f"does not hold the {size} bytes that it declares")
    if not decompressor.eof:
        raise TruncatedError("the zstd frame ends early", bit_offset=8)
    if spare := len(decompressor.unused_data):
        end = 1 + len(frame) - len(_MAGIC) - spare
        raise DecodeError(f"bytes are left over after the zstd frame: {spare}", bit_offset=8 * end)
    return result


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise DecodeError(f"the data holds {size} bytes, above the max_bytes of {max_bytes}", "", 8)


def _bad_frame(reason: str) -> DecodeError:
    return DecodeError(f"the zstd frame {reason}", bit_offset=8)


def _zstd() -> Any:
    if sys.version_info < (3, 14):
        from backports import zstd
    else:
        try:
            from compression import zstd
        except ImportError as error:
            advice = (
                "compression needs compression.zstd, an optional part of Python that this build"
                " lacks: use another build, or install libzstd's headers and build it again"
            )
            raise ModuleNotFoundError(advice, name="compression.zstd") from error
    return zstd
