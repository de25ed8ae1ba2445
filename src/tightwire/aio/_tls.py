"""TLS, with no I/O.

asyncio's TLS transport cannot close gracefully. It aborts if data arrives after its close_notify,
and stops sending when the other side's arrives. It also hides a client until its handshake is done,
so that no limit could count it.
"""

import contextlib
import ssl

RECORD_BYTES = 1 << 14


class Tls:
    def __init__(self, context: ssl.SSLContext, serving: bool, hostname: str | None) -> None:
        self._incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._session = context.wrap_bio(self._incoming, self.outgoing, serving, hostname)
        self.ready = self.ended = False
        # Plain text that has to wait for a renegotiation.
        self.held = bytearray()

    def decrypt(self, data: bytes, into: bytearray) -> None:
        """Takes bytes off the wire. Raises `SSLError`, having kept what came before the fault."""
        self._incoming.write(data)
        with contextlib.suppress(ssl.SSLWantReadError):
            if not self.ready:
                self._session.do_handshake()
                self.ready = True
            with contextlib.suppress(ssl.SSLZeroReturnError):
                while chunk := self._session.read(RECORD_BYTES):
                    into += chunk
            self.ended = True

    def encrypt(self, data: bytes) -> bytes:
        """Returns all that is due on the wire, which includes the handshake's own messages."""
        self.held += data
        with contextlib.suppress(ssl.SSLWantReadError):
            while self.held:
                del self.held[: self._session.write(self.held)]
        return self.outgoing.read()

    def close_notify(self) -> bytes:
        with contextlib.suppress(ssl.SSLError):  # It goes on to look for the other side's.
            self._session.unwrap()
        return self.outgoing.read()
