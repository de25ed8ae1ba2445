"""Binary packets for networked games: the fewest bits, at compiled speed."""

from annotated_types import MaxLen

from tightwire import formats, package
from tightwire._core import (
    Packet,
    Parser,
    SnapshotReceiver,
    SnapshotSender,
    SnapshotWorld,
    decode,
    encode,
)
from tightwire._declare.errors import (
    DecodeError,
    EncodeError,
    Error,
    MismatchError,
    SchemaError,
    TruncatedError,
)
from tightwire._declare.format import Format
from tightwire._declare.markers import (
    Angle,
    ArrayOf,
    Bits,
    Range,
    Rotation,
    Since,
    Via,
    chain,
    f16,
    f32,
    f64,
    f80,
    i8,
    i16,
    i32,
    i64,
    metasize,
    u8,
    u16,
    u32,
    u64,
    varint,
    varuint,
)
from tightwire._declare.protocol_markers import (
    Align,
    Alphabet,
    ByteOrder,
    Checksum,
    Count,
    Custom,
    Encoding,
    Fixed,
    Prefix,
    Rest,
    Until,
    When,
)
from tightwire._envelopes.compression import compress, decompress
from tightwire._envelopes.sealing import seal, unseal
from tightwire._events.dispatcher import Dispatcher
from tightwire._events.fingerprint import fingerprint
from tightwire._events.hello import Hello
from tightwire._events.protocol import Protocol, Unknown
from tightwire._json import from_builtins, to_builtins
from tightwire._messages.message import Message, field

# The build reads this without importing the package, so it must stay a literal.
__version__ = "0.2.0"

__all__ = [
    "Align",
    "Alphabet",
    "Angle",
    "ArrayOf",
    "Bits",
    "ByteOrder",
    "Checksum",
    "Count",
    "Custom",
    "DecodeError",
    "Dispatcher",
    "EncodeError",
    "Encoding",
    "Error",
    "Fixed",
    "Format",
    "Hello",
    "MaxLen",
    "Message",
    "MismatchError",
    "Packet",
    "Parser",
    "Prefix",
    "Protocol",
    "Range",
    "Rest",
    "Rotation",
    "SchemaError",
    "Since",
    "SnapshotReceiver",
    "SnapshotSender",
    "SnapshotWorld",
    "TruncatedError",
    "Unknown",
    "Until",
    "Via",
    "When",
    "chain",
    "compress",
    "decode",
    "decompress",
    "encode",
    "f16",
    "f32",
    "f64",
    "f80",
    "field",
    "fingerprint",
    "formats",
    "from_builtins",
    "i8",
    "i16",
    "i32",
    "i64",
    "metasize",
    "package",
    "seal",
    "to_builtins",
    "u8",
    "u16",
    "u32",
    "u64",
    "unseal",
    "varint",
    "varuint",
]
