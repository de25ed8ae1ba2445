"""Refuses what only Python can do."""

from tightwire._codegen import siblings, texts
from tightwire._declare.errors import SchemaError
from tightwire._schema import measure
from tightwire._schema import nodes as n


def require_portable(schema: n.Schema) -> None:
    """Raises `SchemaError`, naming the field, for anything that cannot be generated."""
    seen = set()
    pending: list[tuple[n.Node, str, n.Record | None]] = [(schema.node, schema.name, None)]
    while pending:
        node, path, record = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        if reason := _obstacle(node, record):
            raise SchemaError(reason, path)
        if isinstance(node, n.Record) and node.kind != "tuple":
            named = [(f.node, f"{node.cls.__name__}.{f.name}", node) for f in node.fields]
            pending += reversed(named)
        else:
            pending += [(child, path, record) for child in reversed(measure.children(node))]


def _obstacle(node: n.Node, record: n.Record | None) -> str | None:
    if isinstance(node, n.Custom | n.Checksum):
        return f"a {type(node).__name__} field runs Python code, so it cannot be generated"
    if isinstance(node, n.Text) and not texts.is_portable(node.encoding):
        return f"{node.encoding} cannot be generated: use UTF-8, -16 or -32, or a one-byte encoding"
    if isinstance(node, n.Checked):
        return f"only Python can check {node.rules[0][0]}, so the field cannot be generated"
    for sibling in siblings.named_by(node):
        assert record is not None
        name, target = (
            sibling.name,
            siblings.value_node(siblings.fields_to(record, sibling)[-1].node),
        )
        if isinstance(target, n.Converted):
            return f"it depends on what a Via makes of {name}, so it cannot be generated"
        if not isinstance(target, siblings.Comparable | n.Custom):
            return f"{name} is no number, enum or string, so its When cannot be generated"
    return None
