"""How the view follows a frame."""

from dataclasses import dataclass, field

from tests.reference.snapshots.state import Removal, Shown


@dataclass
class Changes:
    spawned: set = field(default_factory=set)
    changed: dict = field(default_factory=dict)  # for each id, the places of its fields that did
    removed: set = field(default_factory=set)
    hidden: set = field(default_factory=set)


def follow(view, frame, fields):
    """Returns the next view, and the changes that lead to it."""
    view, changes = dict(view), Changes()
    patch = frame.patch_for(view)
    if not frame.partial:
        patch = dict.fromkeys(view, Removal()) | patch | frame.world
    for id, entry in patch.items():
        shown = view.get(id)
        same = shown is not None and entry.born <= shown.seen <= frame.sequence
        if isinstance(entry, Removal):
            if shown is not None and not (entry.ousting and same):
                del view[id]
                changes.removed.add(id)
                if entry.hidden and same:
                    changes.hidden.add(id)
        elif not same or shown.kind != entry.kind:
            view[id] = Shown(entry.kind, entry.row, frame.sequence)
            changes.spawned.add(id)
            if shown is not None:
                changes.removed.add(id)
        elif entry.row != shown.row:
            view[id] = shown._replace(row=entry.row)
            columns = zip(fields[entry.kind], shown.row, entry.row, strict=True)
            changes.changed[id] = {place for place, old, new in columns if old != new}
    return view, changes
