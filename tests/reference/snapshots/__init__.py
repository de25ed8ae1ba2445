"""A plain Python receiver of snapshots, written from docs/wire-format-snapshots.md.

It imports nothing from the package, and gives rows where the compiled one gives values.
"""

from tests.reference.bits import Refused
from tests.reference.snapshots.columns import Items
from tests.reference.snapshots.receiver import Receiver
from tests.reference.snapshots.view import Changes

__all__ = ["Changes", "Items", "Receiver", "Refused"]
