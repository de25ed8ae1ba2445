"""Keeps a user's functions from carrying an `OwnerOnly` field where no sender can hide it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

from tightwire._declare.errors import SchemaError
from tightwire._declare.markers import OwnerOnly, Via
from tightwire._schema.annotation import field_markers, unwrap
from tightwire._schema.declaration import declaration_of
from tightwire._schema.generics import class_of
from tightwire._schema.scope import Scope


def check_custom(bare: Any, scope: Scope) -> None:
    for name in _declared_in(bare, scope, set()):
        raise SchemaError(f"a Custom function would show {name}, which is OwnerOnly, to everyone")


def check_via(bare: Any, via: Via, scope: Scope) -> None:
    if OwnerOnly() in field_markers(via.wire, scope):
        raise SchemaError("OwnerOnly() goes on the field itself, not on the type inside its Via")
    name = next(_declared_in(bare, scope, set()), None)
    if name and not any(_declared_in(via.wire, scope, set())):
        raise SchemaError(f"{name} is OwnerOnly, so the type inside the Via needs such a field too")


def _declared_in(annotation: Any, scope: Scope, seen: set[object]) -> Iterator[str]:
    """Each as `Class.field`. Such an annotation is never resolved, so it may be anything at all."""
    with suppress(SchemaError):
        bare = unwrap(annotation, scope)
        cls = class_of(bare.type)
        if (id(cls), repr(bare.type)) in seen or get_origin(bare.type) is Literal:
            return
        seen.add((id(cls), repr(bare.type)))
        for argument in get_args(bare.type):
            yield from _declared_in(argument, bare.scope, seen)
        declaration = declaration_of(cls)
        for field in declaration.fields if declaration else ():
            with suppress(SchemaError):
                if OwnerOnly() in field_markers(field.annotation, field.scope):
                    yield f"{cls.__name__}.{field.name}"
            yield from _declared_in(field.annotation, field.scope, seen)
