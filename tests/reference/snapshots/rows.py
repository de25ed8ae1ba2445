"""Reads a row from an old one. `room` is a weight past which the packet is sure to be refused."""

from tests.reference.bits import require
from tests.reference.snapshots.coder import width
from tests.reference.snapshots.columns import Blob, List, Number, blank_row, weight

KEEP, CHANGE, INSERT = range(3)


def read_row(coder, room, columns, old, before=None, calm=0, scale=0, moving=0):
    row, run = [], 7
    for own, value, earlier in zip(columns, old, before or old, strict=True):
        situation, change = calm, 0
        if isinstance(own, Number):
            change = (value - earlier) % own.size
            if 2 * change >= own.size:
                change -= own.size
            if m := abs(change):
                situation = 1 + (m >= 4) + (m >= 32) + (m >= 256) + (m >= 2048)

        changed = coder.bit(own, "changed", situation, moving * 16 + run * 2 + (value == own.zero))
        run = (run * 2 + changed) % 8
        if not changed:
            row.append(value)
        elif isinstance(own, Blob):
            row.append(read_blob(coder, room, own, value))
        elif isinstance(own, List):
            row.append(read_list(coder, room, own, value))
        elif own.size == 2:
            row.append(1 - value)
        else:
            row.append(read_word(coder, own, situation, value, change, scale))
    return tuple(row)


def slot_of(word):
    return word * 0x9E3779B1 % 2**32 // 2**28


def read_word(coder, own, situation, old, change, scale):
    stats, size = coder.stats, own.size
    trend = stats.get((own, "trend"), 0)
    onward = (old + (change * scale + 128) // 256) % size
    token = coder.small((own, "token", situation), (own, "later", 0), (own, "later", 1))
    if token == 0:
        word = stats.get((own, "recent", coder.symbol(own, "slot", slot_of(old) // 4)), own.zero)
    else:
        residual = read_residual(coder, own, token - 1, old, change)
        word = ((onward if trend > 0 else old) + residual) % size
        if token - 1 >= 7:
            stats[own, "recent", slot_of(word)] = word

    from_old = min((word - old) % size, (old - word) % size)
    from_onward = min((word - onward) % size, (onward - word) % size)
    if from_old > from_onward:
        stats[own, "trend"] = min(trend + 1, 32)
    if from_old < from_onward:
        stats[own, "trend"] = max(trend - 1, -32)
    return word


def read_residual(coder, own, w, old, change):
    require(w <= width(own.size // 2), "a residual wider than its column")
    if w == 0:
        return 0
    context = (change > 0) * 8 + (change < 0) * 16 + (old > own.zero) * 4
    context += (w >= width(abs(change))) * 2 + (w >= width(abs(old - own.zero)))
    negative = coder.bit(own, "sign", context)
    if 2 <= w <= 8:
        residual = (2 + coder.bit(own, "lean", w - 2)) * 2 ** (w - 2) + coder.raw(w - 2)
    else:
        residual = coder.digits(w)
    return -residual if negative else residual


def read_length(coder, own, old):
    return len(old) if coder.bit(own, "same_length") else coder.number(own, "token")


def read_blob(coder, room, own, old):
    length = read_length(coder, own, old)
    require(8 * length <= room, "a blob over the limit")
    blob, same = bytearray(), 1
    for i in range(length):
        same = coder.bit(own, "same_byte", same) if i < len(old) else 0
        blob.append(old[i] if same else coder.raw(8))
    return bytes(blob)


def read_list(coder, room, own, old):
    length, columns = read_length(coder, own, old), own.columns
    room -= length * own.more
    require(room >= 0, "a list over the limit")
    items, at, edit = [], 0, KEEP
    while len(items) < length:
        edit = coder.symbol(own, "later", edit == INSERT)
        if edit >= 3:
            require(edit <= 4 and old, "no such edit")
            at = (at + coder.number(own, "token", first=3)) % len(old)
            edit -= 3
        require(edit == INSERT or at < len(old), "no old item is left")
        if edit == INSERT:
            like = items[-1] if items else blank_row(columns)
            new = [read_row(coder, room, columns, like, calm=6)]
        elif edit == CHANGE:
            new = [read_row(coder, room, columns, old[at])]
            at += 1
        else:
            most = min(length - len(items), len(old) - at)
            run = coder.number(own, "token", first=3)
            require(run < most, "too long a run")
            new = old[at : at + (run or most)]
            at += len(new)
        items += new
        room -= sum(weight(columns, item) for item in new)
        require(room >= 0, "items over the limit")
    return tuple(items)
