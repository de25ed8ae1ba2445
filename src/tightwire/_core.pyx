# cython: language_level=3, binding=False, auto_pickle=False, cdivision=True, autotestdict=False
# cython: annotation_typing=False, embedsignature=True, embedsignature.format=clinic
# cython: freethreading_compatible=False
"""The compiled core: plans, the codecs that they are made of, the cursor and the message base."""

import sys
from enum import Enum
from functools import lru_cache
from numbers import Real
from typing import Annotated

from tightwire._declare import encodings
from tightwire._declare import markers
from tightwire._declare.errors import (
    DecodeError, EncodeError, Error, SchemaError, TruncatedError, show, show_number
)
from tightwire._declare.format import NATIVE, checked_format
from tightwire._declare.protocol_markers import Rest
from tightwire._declare.markers import whole_number
from tightwire._schema import measure, nodes
from tightwire._schema.declaration import MISSING, declaration_of
from tightwire._schema.instances import field_names, record_builder
from tightwire._schema.resolve import checked_version, resolve

# Bits in and out.
include "_ext/headers.pxi"
include "_ext/trail.pxi"
include "_ext/writer.pxi"
include "_ext/reader.pxi"
include "_ext/number.pxi"
include "_ext/length.pxi"

# A codec for each kind of schema node.
include "_ext/codec.pxi"
include "_ext/integers.pxi"
include "_ext/members.pxi"
include "_ext/steps.pxi"
include "_ext/floats.pxi"
include "_ext/strings.pxi"
include "_ext/sequences.pxi"
include "_ext/dicts.pxi"
include "_ext/string_table.pxi"
include "_ext/dynamic.pxi"
include "_ext/records.pxi"
include "_ext/index.pxi"
include "_ext/alternatives.pxi"
include "_ext/framing.pxi"
include "_ext/callbacks.pxi"
include "_ext/arrays/codec.pxi"
include "_ext/compiler.pxi"

# What Python sees.
include "_ext/plans.pxi"
include "_ext/message.pxi"
include "_ext/functions.pxi"
include "_ext/cursor.pxi"
include "_ext/packet.pxi"
include "_ext/events.pxi"
include "_ext/packages.pxi"
include "_ext/parser.pxi"

# Snapshots.
include "_ext/snapshot/declarations.pxi"
include "_ext/snapshot/rows.pxi"
include "_ext/snapshot/world.pxi"
include "_ext/snapshot/budget.pxi"
include "_ext/snapshot/sender.pxi"
include "_ext/snapshot/receiver.pxi"

# Traces, for inspection.
include "_ext/trace/recorder.pxi"
include "_ext/trace/codecs.pxi"
include "_ext/trace/tracer.pxi"
