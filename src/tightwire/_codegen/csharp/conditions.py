"""The statements that tell a field what its `Count` or `When` finds in an earlier one."""

from collections.abc import Callable

from tightwire._codegen import siblings
from tightwire._codegen.csharp.constants import Constants
from tightwire._codegen.csharp.naming import Names
from tightwire._codegen.csharp.syntax import Call
from tightwire._codegen.csharp.types import Types
from tightwire._declare.errors import show
from tightwire._schema import measure
from tightwire._schema import nodes as n


def describe(condition: n.Condition) -> str:
    return " and ".join(
        f"{test.sibling.name} is {show(test.equals)}"
        if test.mask is None
        else f"{test.sibling.name} has a bit of {test.mask:#x}"
        for test in condition.tests
    )


class Conditions:
    """`keep` puts an object in a static field, so that it is made once, and returns the field."""

    def __init__(self, names: Names, types: Types, keep: Callable[[Call | str], str]) -> None:
        self._names, self._types, self._keep = names, types, keep
        # A codec inherits members that could have the name of any enum.
        self._constants = Constants(names, types, hidden=set(names.classes.values()))

    def before(self, record: n.Record, field: n.Field) -> list[str]:
        """Assignments to members of the reader or the writer, given the record as `value`."""
        wrappers = n.Optional | n.Aligned | n.Converted
        assignments = []
        for node in measure.walk(field.node, lambda each: isinstance(each, wrappers)):
            if isinstance(node, n.Optional) and isinstance(node.presence, n.Condition):
                tests = [self._holds(record, test) for test in node.presence.tests]
                assignments.append(f"Condition = {siblings.all_of(tests)};")
            elif counter := siblings.named_by(node):
                assignments.append(f"Count = {self._reach(record, *counter)[0]};")
        return assignments

    def _reach(self, record: n.Record, sibling: n.Sibling) -> tuple[str, bool, n.Node]:
        """The sibling's expression, whether it may be null, and the node of its value."""
        expression, dot, may_be_null = "value", ".", False
        holder: n.Node = record
        for field in siblings.fields_to(record, sibling):
            assert isinstance(holder, n.Record)
            expression += dot + self._names.members[holder.cls][field.name]
            is_nullable = self._types.of(field.node).is_nullable
            dot, may_be_null = "?." if is_nullable else ".", may_be_null or is_nullable
            holder = siblings.value_node(field.node)
        return expression, may_be_null, holder

    def _holds(self, record: n.Record, condition: n.Test) -> str:
        expression, may_be_null, node = self._reach(record, condition.sibling)
        if condition.mask is not None and isinstance(node, n.Bool):
            return f"{expression} == true" if condition.mask & 1 else "false"
        if condition.mask is not None:
            number = f"({expression} ?? 0)" if may_be_null else expression
            return f"(unchecked((ulong){number}) & {condition.mask:#x}) != 0"
        values = siblings.equal_values(node, condition.equals)
        spelled = [self._constants.of(node, value) for value in values]
        if self._types.of(node).name.startswith(("object", "byte[")):
            tests = [f"Tw::Keys.Equal({expression}, {self._keep(each)})" for each in spelled]
        else:
            pattern = "{} == ({})" if isinstance(node, n.Flags) else "{} == {}"
            tests = [pattern.format(expression, each) for each in spelled]
        return " || ".join(tests) or "false"
