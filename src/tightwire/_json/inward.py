"""From builtins to values. Shapes are checked here, and limits by the encoder afterwards."""

from collections.abc import Callable
from typing import Any, assert_never

from tightwire._core import Packet, encode
from tightwire._declare.errors import DecodeError, EncodeError, show
from tightwire._declare.format import Format
from tightwire._events.protocol import Protocol, Unknown
from tightwire._inspect.roots import protocol_at, root_of
from tightwire._json import scalars
from tightwire._json.scalars import list_in, unexpected
from tightwire._schema import nodes as n
from tightwire._schema.instances import record_builder


def convert(data: object, type: object, format: Format | None, version: int | None) -> Any:
    root = root_of(type, format, version)
    try:
        if isinstance(root, n.Schema):
            value = _inside(root.name, root.node, data, 0)
            encode(value, type, format=format, version=version)
            return value
        assert isinstance(type, Protocol)
        events = _events(root, data if isinstance(data, list) else [data])
        protocol_at(type, format, version).encode(*events)
        return events if isinstance(data, list) else events[0]
    except (DecodeError, EncodeError) as error:
        raise DecodeError(error.args[0], error.path.removeprefix(".")) from error.__cause__


def _events(root: n.Events, forms: list[object]) -> list[Any]:
    names = scalars.class_names((each.cls, each.path) for each in root.events)
    names += ["Unknown"] * (root.size is not None)
    events = []
    for form in forms:
        at, fields = _named(form, names)
        if at == len(root.events):
            events.append(_unknown(fields))
        else:
            schema = root.events[at].schema
            events.append(_inside(schema.name, schema.node, fields, 0))
    return events


def _unknown(data: object) -> Unknown:
    if not isinstance(data, dict) or data.keys() != {"id", "data"}:
        raise unexpected('an Unknown\'s "id" and "data"', data)
    id = data["id"]
    id = tuple(map(scalars.int_in, id)) if isinstance(id, list) else scalars.int_in(id)
    return Unknown(id, scalars.bytes_in(data["data"]))


def _named(data: object, names: list[str]) -> tuple[int, object]:
    if isinstance(data, dict) and len(data) == 1:
        ((name, fields),) = data.items()
        if name in names:
            return names.index(name), fields
    raise unexpected(f"an object whose one key is {' or '.join(names)}", data)


def _inside(label: str, node: n.Node, data: object, depth: int) -> Any:
    try:
        if depth > scalars.MOST_LEVELS:
            raise DecodeError(f"nesting goes past the limit of {scalars.MOST_LEVELS} levels")
        return _in(node, data, depth + 1)
    except DecodeError as error:
        error.path = label + error.path
        raise


def _in(node: n.Node, data: Any, depth: int) -> Any:
    match node:
        case n.Int() | n.Checksum():
            return scalars.int_in(data)
        case n.Bool():
            return _of_type(bool, "true or false", data)
        case n.Float() | n.Stepped() | n.Angle():
            return scalars.float_in(data)
        case n.Rotation():
            return tuple(map(scalars.float_in, list_in(data, 4)))
        case n.Choice():
            return _choice(node, data)
        case n.Flags():
            return scalars.flags_in(node.cls, data)
        case n.Text() | n.AlphabetText():
            return _of_type(str, "a string", data)
        case n.Bytes():
            return scalars.bytes_in(data)
        case n.Sequence():
            items = [_inside(f"[{i}]", node.item, x, depth) for i, x in enumerate(list_in(data))]
            return node.cls(items) if node.array_dtype is None else _array(node, items)
        case n.Mapping():
            return _mapping(node, data, depth)
        case n.Dynamic():
            return scalars.dynamic_in(data)
        case n.Record():
            return _record(node, data, depth)
        case n.Optional():
            return None if data is None else _in(node.inner, data, depth)
        case n.Union():
            names = scalars.class_names((each.cls, (each.id,)) for each in node.variants)
            at, fields = _named(data, names)
            return _in(node.variants[at].node, fields, depth)
        case n.Ref():
            return _in(node.target, data, depth)
        case n.Converted():
            return _call(node.from_wire, _in(node.inner, data, depth))
        case n.Checked() | n.Sized() | n.Aligned() | n.Reordered():
            return _in(node.inner, data, depth)
        case n.Custom():
            if not isinstance(data, dict) or data.keys() != {"$written"}:
                return scalars.dynamic_in(data)
            written = scalars.bytes_in(data["$written"])
            return _call(node.read, Packet(written, format=node.format, version=node.version))
        case _:
            assert_never(node)


def _of_type(cls: type, wanted: str, data: object) -> Any:
    if not isinstance(data, cls):
        raise unexpected(wanted, data)
    return data


def _call(function: Callable[[Any], Any], value: object) -> Any:
    """Runs a user's function, whose failure is the data's."""
    try:
        return function(value)
    except Exception as error:
        reason = f"{show(value)} was refused by {type(error).__name__}: {error}"
        raise DecodeError(reason) from error


def _choice(node: n.Choice, data: object) -> Any:
    forms = [scalars.choice_out(each) for each in node.values]
    for form, value in zip(forms, node.values, strict=True):
        if type(form) is type(data) and form == data:
            return value
    if node.cls is not None and isinstance(data, str) and data in node.cls.__members__:
        return node.cls[data]  # an alias
    if node.open and not (isinstance(data, str) and data.isidentifier()):
        number = scalars.int_in(data)
        return dict(zip(node.numbers, node.values, strict=True)).get(number, number)
    raise unexpected(f"one of {show(forms)}", data)


def _mapping(node: n.Mapping, data: object, depth: int) -> dict[Any, Any]:
    if scalars.is_text(node.key):
        pairs = list(_of_type(dict, "an object", data).items())
    else:
        pairs = [list_in(pair, 2) for pair in _of_type(list, "a list of [key, value]", data)]
    return scalars.dict_of(
        (_inside(f"[{i}]", node.key, key, depth), _inside(f"[{show(key)}]", node.value, x, depth))
        for i, (key, x) in enumerate(pairs)
    )


def _record(node: n.Record, data: Any, depth: int) -> Any:
    if node.kind == "tuple":
        pairs = zip(node.fields, list_in(data, len(node.fields)), strict=True)
        return tuple(_inside(f"[{field.name}]", field.node, x, depth) for field, x in pairs)
    names = [field.name for field in node.fields if field.on_wire]
    for name in _of_type(dict, f"an object for {node.cls.__name__}", data):
        if name not in names:
            raise DecodeError(f"there is no field {show(name)}, only {', '.join(names) or 'none'}")
    values = []
    for field in node.fields:
        if field.name in data:
            values.append(_inside(f".{field.name}", field.node, data[field.name], depth))
        elif field.make_default is not None:
            values.append(field.make_default())
        else:
            raise DecodeError("the field is missing, and has no default", f".{field.name}")
    holder: Any = tuple(values)
    if node.kind == "message":
        # As in decoding, a user's own __init__ does not run.
        holder = node.cls.__new__(node.cls)  # type: ignore[call-overload]
        for field, value in zip(node.fields, values, strict=True):
            object.__setattr__(holder, field.name, value)
    build = record_builder(node)
    return holder if build is None else _call(build, holder)


def _array(node: n.Sequence, items: list[Any]) -> Any:
    import warnings

    import numpy as np

    from tightwire._wire.array_cells import Item

    array = np.empty(len(items), node.array_dtype)
    # Depending on its version, NumPy only warns of a number that it has had to change.
    with warnings.catch_warnings(action="error"):
        _call(lambda items: Item(node, False).store(array, 0, items), items)
    return array
