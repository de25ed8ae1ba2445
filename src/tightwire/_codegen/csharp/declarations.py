"""The public types that hold values: enums, records, and the interfaces of unions."""

import enum
from collections.abc import Iterator

from tightwire._codegen import model
from tightwire._codegen.csharp import syntax
from tightwire._codegen.csharp.language import CSharp, integer_holding
from tightwire._codegen.csharp.naming import Names
from tightwire._codegen.csharp.syntax import block, call, summary
from tightwire._codegen.language import Type
from tightwire._codegen.walk.constants import Constants
from tightwire._codegen.walk.types import Types
from tightwire._declare.errors import SchemaError
from tightwire._wire import forms as w


def enum_declaration(declared: model.EnumType, names: Names) -> list[str]:
    cls, numbers = declared.cls, [member.number for member in declared.members] or [0]
    # It needs room for the numbers that stand for no member.
    for form in names.described.forms:
        if isinstance(form, w.Number) and form.cls is cls and form.open:
            numbers += form.storage.lo, form.storage.hi
    if not (underlying := integer_holding(min(numbers), max(numbers))):
        reason = f"no C# enum holds all of {min(numbers)}..{max(numbers)}, as its fields need"
        raise SchemaError(reason, cls.__name__)
    header = f"public enum {names.classes[cls]}" + (
        "" if underlying == "int" else f" : {underlying}"
    )
    members = [
        line
        for member in declared.members
        for line in [*summary(member.doc), f"{names.members[cls][member.name]} = {member.number},"]
    ]
    flags = ["[System.Flags]"] if issubclass(cls, enum.Flag) else []
    return [*summary(declared.doc), *flags, *block(header, members)]


def record_declaration(
    record: model.RecordType, names: Names, types: Types, bases: list[str], methods: list[list[str]]
) -> list[str]:
    name, members = names.classes[record.cls], names.members[record.cls]
    kinds = {members[member.name]: types.of(member.form) for member in record.members}
    # C# sees through a field that has the name of its own type.
    hidden = {field for field, kind in kinds.items() if kind.name != field}
    constants = Constants(types, hidden | {"Encode", "Decode", "Lerp"})
    fields = []
    for member in record.members:
        field = members[member.name]
        declaration = f"public {kinds[field]} {field}"
        if member.default:
            value = constants.of(member.form, member.default.value)
            lines = [f"{declaration} = {value};"]
        else:
            is_null = not (kinds[field].is_struct or kinds[field].is_nullable)
            lines = [f"{declaration} = null!;" if is_null else f"{declaration};"]
        fields.append([*summary(member.doc), *lines])
    if all(len(lines) == 1 for lines in fields):
        fields = [[line for (line,) in fields]]
    required = [members[member.name] for member in record.members if member.default is None]
    signatures = dict.fromkeys([(), tuple(required), tuple(kinds)])
    constructors = [_constructor(name, {f: kinds[f] for f in each}) for each in signatures]
    header = f"public sealed partial record {name}" + (f" : {', '.join(bases)}" if bases else "")
    return [*summary(record.doc), *block(header, *fields, *constructors, *methods)]


def union_declarations(language: CSharp) -> Iterator[list[str]]:
    for members, interface in language.unions.items():
        listed = " or ".join(sorted(language.classes[cls] for cls in members))
        yield syntax.documented(f"{listed}.", f"public interface {interface} {{ }}")


def box_declarations(types: Types) -> Iterator[list[str]]:
    for name, form in types.recursive.items():
        kind = types.of(form)
        body = [f"public {kind} Value;"], _constructor(name, {"Value": kind})
        doc = summary("Stands where a type holds itself, which C# allows only by name.")
        yield [*doc, *block(f"public sealed partial record {name}", *body)]


def _constructor(name: str, fields: dict[str, Type]) -> list[str]:
    if [kind.name.removesuffix("?") for kind in fields.values()] == [name]:
        return []  # A record has that one already, to copy itself.
    parameters = {field: syntax.variable(syntax.lower_camel(field)) for field in fields}
    if len(set(parameters.values())) < len(parameters):
        parameters = {field: field for field in fields}
    declared = (f"{kind} {parameters[field]}" for field, kind in fields.items())
    body = [f"{'this.' * (field == p)}{field} = {p};" for field, p in parameters.items()]
    return block(f"public {call(name, *declared)}", body)
