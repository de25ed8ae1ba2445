"""The reader of format-1 snapshots. This code is the record of that format, which cannot change.

An entity is flattened into columns, by `_wire/columns.py`. `range_coder.py` turns a packet's body
into bits and numbers, with statistics that adapt. `rows.py` reads one entity's columns, `frames.py`
all the entities of a packet, and `receiver.py` headers, baselines and values.
"""
