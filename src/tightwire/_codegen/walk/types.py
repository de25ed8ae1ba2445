"""The type of each form.

A type follows from a form's limits and never from its storage, so that a class is the same in
every format and version, and in the packed form of a snapshot.
"""

from typing import assert_never

from tightwire._codegen.language import Language, Type
from tightwire._wire import forms as w


def within_field(form: w.Form) -> list[w.Form]:
    """The forms that make up a type, short of the fields of any class."""
    return w.walk(form, lambda each: not w.is_class(each))


def holds_itself(form: w.Form) -> bool:
    """Whether it is a reference with no class on the way round, so that its type needs a name."""
    return isinstance(form, w.Reference) and form in within_field(form.target)


class Types:
    def __init__(self, language: Language) -> None:
        self.language, module = language, language.module
        # What each type that `holds_itself` stands for, by its name.
        self.recursive: dict[str, w.Form] = {}
        self._names: dict[str, str] = {}
        # In an older version a union lacks members, but the field's type is still the same.
        self._newest: dict[w.Form, w.Form] = {}
        for form in module.forms:
            if isinstance(form, w.Record) and w.is_class(form):
                for field, own in zip(form.fields, module.records[form.cls].members, strict=True):
                    self._newest.update(zip(_unions(field.form), _unions(own.form), strict=False))
        for cls, record in module.records.items():
            for member in record.members:
                self._name_recursive(member.form, cls, member.name)
        for root in module.roots:
            self._name_recursive(root, None, "")

    def of(self, form: w.Form, outline: bool = False) -> Type:
        """With `outline`, the places where a type holds itself are left blank."""
        language = self.language
        match form:
            case w.Record() if w.is_class(form):
                return Type(language.classes[form.cls])
            case w.Number() | w.Text() | w.Sequence() | w.Record() | w.Hook("any"):
                return language.type_of(form, self.inside(form, outline))
            case w.Union():
                newest = self._newest.get(form, form)
                return language.type_of(newest, self.inside(newest, outline))
            case w.Optional():
                return language.or_null(*self.inside(form, outline))
            case w.Reference() if holds_itself(form):
                return Type("" if outline else self._names[self.of(form.target, True).name])
            case w.Reference() | w.Frame() | w.Hook():
                return self.of(w.children(form)[0], outline)
            case _:
                assert_never(form)

    def inside(self, form: w.Form, outline: bool = False) -> list[Type]:
        """The types of the children, as the form holds them."""
        types = [self.of(child, outline) for child in w.children(form)]
        return [self.language.box_type(types[0]), *types[1:]] if self.boxes(form) else types

    def boxes(self, form: w.Form) -> bool:
        """Whether the first child may be null, where null is not allowed or means absence.

        Only a `Via` can make null of an optional's value that is there.
        """
        if isinstance(form, w.Optional):
            clashes = w.contents(form.inner).kind == "converted"
        else:
            clashes = form.kind == "dict" and not self.language.allows_null_keys
        return clashes and self.of(w.children(form)[0], outline=True).is_nullable

    def _name_recursive(self, root: w.Form, cls: type | None, field: str) -> None:
        for (target,) in map(w.children, filter(holds_itself, within_field(root))):
            if (outline := self.of(target, True).name) not in self._names:
                name = self._names[outline] = self.language.recursive_name(cls, field)
                self.recursive[name] = target


def _unions(form: w.Form) -> list[w.Form]:
    return [each for each in within_field(form) if each.kind == "union"]
