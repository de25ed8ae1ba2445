"""What asyncio does not ask of the operating system."""

import contextlib
import socket
import struct
import sys
from collections.abc import Iterator

if sys.platform != "win32":
    import fcntl
    import resource
    import termios

MOST_CONNECTIONS = 100_000
# Left for the program's own files, and for turning clients away.
SPARE_FILES = 32


def room_for_connections() -> int:
    """How many sockets this process can hold and still open a file."""
    if sys.platform != "win32":
        files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if files != resource.RLIM_INFINITY:
            return min(max(files - SPARE_FILES, 1), MOST_CONNECTIONS)
    return MOST_CONNECTIONS


def unacknowledged(sock: socket.socket) -> int | None:
    """The bytes written that the other machine has not confirmed, if the system will say."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, ValueError):
            return int.from_bytes(fcntl.ioctl(sock, termios.TIOCOUTQ, bytes(4)), sys.byteorder)
    return None


def keep_alive(sock: socket.socket) -> None:
    """Has the system notice a machine that vanished while the connection was idle."""
    with contextlib.suppress(OSError):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)


def reset_on_close(sock: socket.socket) -> None:
    """Keeps the other side from taking a stream that was cut short for one that ended."""
    linger = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
    with contextlib.suppress(OSError):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)


def unread(sock: socket.socket) -> Iterator[bytes]:
    """What the system still holds of a broken stream. asyncio stops reading at a failed write."""
    with contextlib.suppress(OSError, ValueError):
        borrowed = socket.socket(fileno=sock.fileno())
        try:
            borrowed.setblocking(False)
            while chunk := borrowed.recv(1 << 16):
                yield chunk
        finally:
            borrowed.detach()
