"""Reads a packet's patch into its frame."""

from bisect import bisect_left

from tests.reference.bits import require
from tests.reference.snapshots.entries import EntryReader, remember
from tests.reference.snapshots.parcels import read_piece
from tests.reference.snapshots.state import Entry, Removal

END, CHANGE, REMOVE, HIDE, REPLACE, TOGGLE, SPAWN = range(7)
REMOVE_IDS, HIDE_ID, OUST, REWIND, PIECE = range(7, 12)


class PatchReader(EntryReader):
    def __init__(self, schema, coder, state, frame, age):
        super().__init__(schema, coder, frame.sequence, frame.examples)
        self.state, self.frame, self.age = state, frame, age
        self.ids = sorted(state.base)
        self.count = self.weight = 0  # of the rows that it has given
        self.given = set()  # ids whose entry is from a change, a replace or a spawn
        self.outcomes = set()  # ids that a plain removal may still displace
        self.toggled = set()
        self.listed = False

    def read_patch(self, watch):
        frame, base = self.frame, self.state.base
        watch = watch & base.keys()
        frame.partial = bool(self.coder.bit("partial"))
        self.read_tick()
        if frame.partial:
            self.read_actions()
            self.listed = self.coder.bit("listed")
            frame.watch = frozenset(watch ^ self.toggled)
        else:
            self.read_outcomes(watch)
            self.read_actions()
            frame.world = frame.applied_to(base)
            entries = {id: each for id, each in frame.patch.items() if isinstance(each, Entry)}
            frame.watch = frozenset(id for id, entry in entries.items() if entry.history > 0)

    def stale_of(self, shown):
        if not self.frame.partial:
            return frozenset()
        settled = self.state.base.keys() - self.frame.watch if self.listed else set()
        return frozenset(shown - self.given - settled)

    def read_tick(self):
        coder, frame = self.coder, self.frame
        if not coder.bit("off_beat"):
            if frame.tick is not None:
                frame.tick = (frame.tick + self.age * frame.rate) % 2**32
        elif not coder.bit("has_tick"):
            frame.tick = None
        else:
            step = coder.number("tick")
            frame.rate = 1 if frame.tick is None else step // self.age
            frame.tick = ((frame.tick or 0) + step) % 2**32

    def old(self, id):
        entry = self.state.base[id]
        return entry._replace(history=0) if entry.stamp < self.state.horizon else entry

    def read_outcomes(self, watch):
        outcome = 0
        for id in sorted(watch):
            old = self.old(id)
            cells = "outcome", old.history, outcome == 1
            outcome = 0
            while outcome < 3 and self.coder.bit(*cells, outcome):
                outcome += 1
            if outcome == 0:
                history = old.history * 2 % 16
                self.frame.patch[id] = old._replace(history=history, stamp=self.sequence)
            else:
                self.act_on_base(outcome, id)
            self.outcomes.add(id)

    def read_actions(self):
        next = action = rewinds = 0
        while (action := self.coder.symbol("action", action if action < 10 else 0)) != END:
            require(action <= PIECE, "no such action")
            starred = action in (TOGGLE, OUST, REWIND, PIECE)
            require(self.frame.partial or not starred, "an action of partial packets")
            if action == PIECE:
                return self.read_piece()
            if action == REWIND:
                next, rewinds = 0, rewinds + 1
                require(rewinds < 16, "too many rewinds")
                continue
            if action == SPAWN:
                last = self.read_free_id(next)
                self.spawn(last, None)
            elif action < SPAWN:
                last = self.read_id_by_rank(next)
                self.act_on_base(action, last)
            else:
                last = self.sweep(action, next + self.coder.number("misc"))
            require(last < 2**32, "an id over 32 bits")
            next = last + 1

    def read_id_by_rank(self, next):
        place = bisect_left(self.ids, next) + self.coder.number("rank")
        require(place < len(self.ids), "no id of that rank")
        return self.ids[place]

    def read_free_id(self, next):
        id = next + self.coder.number("gap")
        for taken in self.ids:
            id += next <= taken <= id
        return id

    def act_on_base(self, action, id):
        old = self.old(id)
        if action == CHANGE:
            self.give(id, self.read_change(old, self.age))
        elif action == REPLACE:
            self.spawn(id, old)
        elif action == TOGGLE:
            self.toggled ^= {id}
        else:
            self.put(id, Removal(hidden=action == HIDE))
            remember(self.examples, id, old)

    def spawn(self, id, own):
        entry = self.read_spawn(id, own)
        self.give(id, entry)
        remember(self.examples, id, entry)

    def sweep(self, action, first):
        if action == REMOVE_IDS:
            last, removal = first + self.coder.number("misc"), Removal()
        else:
            last, removal = first, Removal(self.read_born(0), action == HIDE_ID, action == OUST)
        self.frame.sweeps.append((first, last, removal))
        for id in [id for id in self.outcomes if first <= id <= last]:
            del self.frame.patch[id]
            self.outcomes.remove(id)
        return last

    def read_piece(self):
        read_piece(self.schema, self.coder, self.state, self.frame)
        if self.state.parcel.opened:
            self.given.discard(self.state.parcel.opened[0])

    def put(self, id, entry):
        self.frame.patch[id] = entry
        self.given.discard(id)
        self.outcomes.discard(id)

    def give(self, id, entry):
        self.count += 1
        self.weight += self.schema.weigh([entry])
        require(self.schema.allows(self.count, self.weight), "a patch over the limits")
        self.put(id, entry)
        self.given.add(id)
