"""Contenders that differ only in the type they carry, each library used in its fastest way."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import construct
import msgspec
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

import tightwire as tw
from benchmarks.harness import Contender

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd


class Struct(msgspec.Struct, array_like=True, gc=False):
    """msgspec's smallest and fastest kind of message."""


def twin(message: Any, tag: int | None = None, **changes: Any) -> Any:
    """The msgspec class with the same fields. It ignores our markers in their annotations."""
    fields = list((message.__annotations__ | changes).items())
    return msgspec.defstruct(message.__name__, fields, bases=(Struct,), tag=tag)


def list_of(kind: Any) -> Any:
    return list[kind]


def with_tightwire(kind: Any, prepare: Callable[[Any], Any]) -> Contender:
    encode = "tw.encode(value)" if isinstance(kind, type) else "tw.encode(value, kind)"
    return Contender(
        "Tightwire", encode, "tw.decode(data, kind)", {"tw": tw, "kind": kind}, prepare
    )


def with_msgspec(kind: Any, prepare: Callable[[Any], Any] | None = None) -> Contender:
    return Contender(
        "msgspec",
        "encoder.encode(value)",
        "decoder.decode(data)",
        {"encoder": msgspec.msgpack.Encoder(), "decoder": msgspec.msgpack.Decoder(kind)},
        prepare or (lambda sample: msgspec.convert(sample, kind)),
    )


def with_functions(
    name: str, encode: Callable[[Any], bytes], decode: Callable[[bytes], Any]
) -> Contender:
    """For a library that needs some code written around it."""
    return Contender(name, "encode(value)", "decode(data)", {"encode": encode, "decode": decode})


def with_construct(layout: Any, prepare: Callable[[Any], Any]) -> Contender:
    names = {"layout": layout.compile()}
    return Contender("construct", "layout.build(value)", "layout.parse(data)", names, prepare)


def construct_steps(bits: int, per_unit: int, signed: bool = False) -> Any:
    """A float as a whole number of steps."""
    return construct.ExprAdapter(
        construct.BitsInteger(bits, signed),
        lambda steps, _: steps / per_unit,
        lambda value, _: round(value * per_unit),
    )


def with_protobuf(
    messages: Mapping[str, Sequence[str]], prepare: Callable[[Any], dict[str, Any]]
) -> Contender:
    """`messages` lists each one's fields, such as "repeated Entity entities". The last is sent."""
    file = descriptor_pb2.FileDescriptorProto(name="benchmark.proto", syntax="proto3")
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for number, declaration in enumerate(fields, 1):
            *label, type_name, field_name = declaration.split()
            field = message.field.add(name=field_name, number=number)
            field.label = "LABEL_REPEATED" if label == ["repeated"] else "LABEL_OPTIONAL"
            if label == ["optional"]:
                field.proto3_optional, field.oneof_index = True, len(message.oneof_decl)
                message.oneof_decl.add(name=f"_{field_name}")
            if type_name in messages:
                field.type, field.type_name = "TYPE_MESSAGE", f".{type_name}"
            else:
                field.type = f"TYPE_{type_name.upper()}"
    kind = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())[[*messages][-1]]
    return Contender(
        "protobuf",
        "value.SerializeToString()",
        "parse(data)",
        {"parse": kind.FromString},
        lambda sample: kind(**prepare(sample)),
    )


def named(names: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(names, values, strict=True))
