"""C#'s spelling of strings, comments, calls and blocks."""

import textwrap
from collections.abc import Iterable
from xml.sax.saxutils import escape

from tightwire._codegen import layout
from tightwire._codegen.language import given
from tightwire._codegen.names import camel_case

WIDTH = 100
INDENT = "    "

_KEYWORDS = """
    abstract as base bool break byte case catch char checked class const continue decimal default
    delegate do double else enum event explicit extern false finally fixed float for foreach goto
    if implicit in int interface internal is lock long namespace new null object operator out
    override params private protected public readonly ref return sbyte sealed short sizeof
    stackalloc static string struct switch this throw true try typeof uint ulong unchecked unsafe
    ushort using virtual void volatile while __arglist __makeref __reftype __refvalue
"""
KEYWORDS = frozenset(_KEYWORDS.split())
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def call(head: str, *arguments: object, **options: object) -> str:
    text = layout.listed("(", [*arguments, *given(options)], ")", INDENT)
    return head + (text[:-2] + ")" if text.endswith("\n)") else text)


def initializer(head: str, items: Iterable[object]) -> str:
    items = list(items)
    return head + (layout.listed(" { ", items, " }", INDENT) if items else " { }")


def indented(lines: Iterable[str]) -> list[str]:
    return [layout.indented(line, INDENT) for line in lines]


def paragraphs(groups: Iterable[list[str]]) -> list[str]:
    """The groups that have lines, with a blank line between them."""
    return [line for group in groups if group for line in ["", *group]][1:]


def block(header: str, *groups: list[str]) -> list[str]:
    body = paragraphs(groups)
    return [header, "{", *indented(body), "}"] if body else [header + " { }"]


def lower_camel(name: str) -> str:
    """`PosX` and `pos_x` give `posX`, and `HP` gives `hp`."""
    name = camel_case(name)
    return name[:1].lower() + name[1:]


def variable(name: str) -> str:
    return f"@{name}" if name in KEYWORDS else name


def comment(doc: str) -> list[str]:
    return [f"// {line}".rstrip() for line in _lines(doc)]


def summary(doc: str) -> list[str]:
    lines = [escape(line) for line in _lines(doc)]
    if len(lines) == 1 and len(lines[0]) <= WIDTH - 32:
        return [f"/// <summary>{lines[0]}</summary>"]
    return [f"/// {line}".rstrip() for line in ["<summary>", *lines, "</summary>"] if lines]


def documented(doc: str, *declaration: str, throws: tuple[str, str] | None = None) -> list[str]:
    """A member of the generator's own making."""
    lines = summary(textwrap.fill(doc, WIDTH - 16))
    if throws:
        lines.append(f'/// <exception cref="Tightwire.{throws[0]}">{throws[1]}</exception>')
    return [*lines, declaration[0], *indented(declaration[1:])]


def string(text: str) -> str:
    quoted = "".join(_ESCAPES.get(each) or _visible(each) for each in text)
    return f'"{quoted}"'


def _lines(doc: str) -> list[str]:
    """Split wherever C# sees the end of a line, which is where a comment ends."""
    return ["".join(map(_visible, line)) for line in doc.expandtabs(4).splitlines()]


def _visible(character: str) -> str:
    if character.isprintable():
        return character
    point = ord(character)
    return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"
