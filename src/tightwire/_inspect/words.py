"""A schema node in words, for people. Nothing depends on their staying the same."""

import enum
from typing import assert_never

from tightwire._declare.errors import show, show_number
from tightwire._schema import nodes as n


def describe(node: n.Node) -> str:
    """What a node holds and how it is stored, with only the names of any messages inside."""
    return _describe(node, 6)


def _describe(node: n.Node, depth: int) -> str:
    def inner(child: n.Node) -> str:
        return _describe(child, depth - 1) if depth else "..."

    match node:
        case n.Int():
            return _integer(node)
        case n.Bool():
            return (
                "bool" if _storage(node.number)[2] == 1 else f"bool as {_storage(node.number)[0]}"
            )
        case n.Float():
            bounds = " " + _range(*node.bounds) if node.bounds else ""
            return f"f{node.bits}{bounds}" + " big-endian" * node.big_endian
        case n.Stepped():
            step = show_number(node.numerator / node.denominator)
            return f"float {_range(node.lo, node.hi)} by {step}{_stored(node.number)}"
        case n.Angle():
            step = show_number(node.numerator / node.denominator)
            return f"angle in {node.number.hi + 1} steps of {step}{_stored(node.number)}"
        case n.Rotation():
            return f"rotation, {(2 * node.part.hi).bit_length()} bits a part"
        case n.Choice():
            name = node.cls.__name__ if node.cls else " or ".join(map(show, node.values[:4]))
            more = " or ..." * (node.cls is None and len(node.values) > 4) + " or int" * node.open
            return name + more + _stored(node.number)
        case n.Flags():
            return f"{node.cls.__name__} flags{_stored(node.number)}"
        case n.Text():
            encoding = "" if node.encoding == "utf-8" else f" in {node.encoding}"
            units = ", counted in units" * (node.counted_bytes > 1)
            return f"str{encoding}{units}{_length(node.length)}"
        case n.AlphabetText():
            return f"str of {show(node.characters)}{_length(node.length)}"
        case n.Bytes():
            return f"bytes{_length(node.length)}"
        case n.Sequence():
            return f"list[{inner(node.item)}]{_length(node.length)}"
        case n.Mapping():
            return f"dict[{inner(node.key)}, {inner(node.value)}]{_length(node.length)}"
        case n.Record() if node.kind == "tuple":
            return f"tuple of {len(node.fields)}"
        case n.Record():
            return node.cls.__name__
        case n.Optional(n.Condition() as condition):
            return f"{inner(node.inner)} when {describe_condition(condition)}"
        case n.Optional():
            return inner(node.inner) + (
                " or None" if type(node.presence) is n.Bool else " if bytes remain"
            )
        case n.Union():
            return " or ".join(each.cls.__name__ for each in node.variants)
        case n.Ref():
            return inner(node.target)
        case n.Converted():
            return inner(node.inner)
        case n.Checked():
            return ", ".join([inner(node.inner), *(words for words, _ in node.rules)])
        case n.Sized():
            return f"{inner(node.inner)} behind a size of {_integer(node.number)}"
        case n.Aligned():
            return f"{inner(node.inner)}, aligned"
        case n.Reordered():
            return f"{inner(node.inner)}, {'msb' if node.msb_first else 'lsb'} first"
        case n.Checksum():
            function = getattr(node.function, "__name__", "a function")
            return f"checksum by {function}, {_integer(node.number)}"
        case n.Dynamic():
            return "Any"
        case n.Custom():
            return "Custom"
        case _:
            assert_never(node)


def describe_condition(condition: n.Condition) -> str:
    return " and ".join(f"{test.sibling.name} {_wanted(test)}" for test in condition.tests)


def _wanted(test: n.Test) -> str:
    if test.mask is not None:
        return f"has a bit of {test.mask:#x}"
    return f"is {test.equals.name if isinstance(test.equals, enum.Enum) else show(test.equals)}"


def _range(lo: float, hi: float) -> str:
    return f"{show_number(lo)}..{show_number(hi)}"


def _integer(number: n.Int) -> str:
    name, lo, hi = _storage(number)
    if not name or (lo, hi) != (number.lo, number.hi):
        name = f"{name or 'int'} {_range(number.lo, number.hi)}"
    return name + _swapped(number)


def _swapped(number: n.Int) -> str:
    return ", bytes swapped" * getattr(number.code, "swapped", False)


def _stored(number: n.Int) -> str:
    """The storage, unless it is simply the fewest bits."""
    code = number.code
    tightest = isinstance(code, n.FixedWidth) and code.bits == (number.hi - number.lo).bit_length()
    return ("" if tightest else f" as {_storage(number)[0]}") + _swapped(number)


def _storage(number: n.Int) -> tuple[str, int, int]:
    """Its name, or "" for the fewest bits that the range needs, and all that it could hold."""
    match number.code:
        case n.FixedWidth(bits, bias, sign):
            signed = sign != "none"
            lo = -(1 << bits - 1) if signed else 0
            hi = lo + (1 << bits) - 1
            named = bits in (8, 16, 32, 64)
            tightest = not signed and bias == number.lo and (number.hi - bias).bit_length() == bits
            if bias or (tightest and not (named and number.hi == hi)):
                return "", lo, hi
            return f"{'i' if signed else 'u'}{bits}", lo, hi
        case n.Leb128(zigzag):
            return ("varint", -(2**63), 2**63 - 1) if zigzag else ("varuint", 0, 2**64 - 1)
        case n.Chain():
            return "chain", 0, 65535
        case n.MetaSize():
            return "metasize", 0, 2**64 - 1
        case _:
            assert_never(number.code)


def _length(length: n.Length) -> str:
    limits = f", at least {length.least}" * bool(length.least)
    limits += "" if length.most is None else f", at most {length.most}"
    match length.extent:
        case n.Prefixed(number):
            name = _storage(number)[0]
            usual = name == "varuint" if length.most is None else not name
            stored = name + _swapped(number) if name else _integer(number)
            return limits + ("" if usual else f", length as {stored}")
        case n.Exactly(count):
            return f", fixed at {count}"
        case n.Terminated(byte):
            return f"{limits}, until {byte}"
        case n.ToEnd():
            return f"{limits}, to the end"
        case n.Sibling():
            return f"{limits}, counted by {length.extent.name}"
        case _:
            assert_never(length.extent)
