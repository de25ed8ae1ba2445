"""What one side of a connection was asked to do."""

from dataclasses import dataclass
from ssl import SSLContext

from tightwire._events.hello import Hello
from tightwire._events.protocol import Protocol


@dataclass(frozen=True)
class Settings:
    serving: bool
    sends: Protocol
    receives: Protocol
    hello: Hello | None
    ssl: SSLContext | None
    server_hostname: str | None
    timeout: float
    handshake_timeout: float
    close_timeout: float
    stall_timeout: float
    max_bytes: int
    max_unsent: int
    read_ahead: int
