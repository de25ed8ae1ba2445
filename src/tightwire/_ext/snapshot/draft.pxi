# Writes the records of a packet, and builds the frame that the receiver will build from it.

cdef inline Action action_for(const Slot* slot) noexcept:
    if slot.row != NULL:
        return SPAWN if slot.base.row == NULL else REPLACE if slot.doubt else CHANGE
    if not slot.hidden:
        return REMOVE_IDS if slot.base.row == NULL else REMOVE
    return HIDE_ID if slot.base.row == NULL or slot.doubt else HIDE


cdef inline bint has_row(Action action) noexcept:
    return action == CHANGE or action == SPAWN or action == REPLACE


cdef inline void note_as_sent(Slot* slot, const SnapRow* row, uint64_t now) noexcept:
    slot.sent, slot.weight, slot.missed, slot.large = now, 0, False, False
    if row != NULL:
        slot.shown, slot.claim = True, max(slot.claim, row.weight)


cdef struct Sweep:
    # The lowest id, and the lowest rank in the base, that the next record of this sweep can have.
    uint64_t id
    uint32_t rank


@cython.final
@cython.internal
@cython.no_gc
cdef class Draft:
    cdef Body body
    cdef Entries patch
    cdef Sweep sweep

    cdef int write(self, const Slot* slot, Action action) except -1:
        """One item of the list. `accept` must follow if it is to stay."""
        cdef Body body = self.body
        if slot.id < self.sweep.id:
            body.action(REWIND)
            self.sweep = Sweep(0, 0)
        body.action(action)
        if action <= TOGGLE:
            body.number(body.c.stats.rank, slot.rank - self.sweep.rank)
        elif action == SPAWN:
            body.number(body.c.stats.gap, slot.id - self.sweep.id - (slot.rank - self.sweep.rank))
        else:
            body.number(body.c.stats.misc, slot.id - self.sweep.id)
        self.sweep = Sweep(<uint64_t>slot.last + 1, slot.rank + (slot.base.row != NULL))
        if action == CHANGE:
            body.change(self.patch, &slot.base, slot.row)
        elif action == SPAWN or action == REPLACE:
            body.spawn(self.patch, slot.id, slot.born if slot.doubt else 0, slot.base.row, slot.row)
        elif action == REMOVE_IDS:
            body.number(body.c.stats.misc, slot.last - slot.id)
        elif action == HIDE_ID or action == OUST:
            body.born(slot.born if slot.doubt else 0, False)
        return 0

    cdef int accept(self, const Slot* slot, Action action) except -1:
        if action == SPAWN or action == REPLACE:
            self.body.remember(slot.id, slot.row)
        elif action == REMOVE or action == HIDE:
            self.body.remember(slot.id, slot.base.row)
        if has_row(action):
            # The receiver learns this only if it needs to, but a keyframe must tell it.
            self.patch.items[self.patch.count - 1].born = slot.born
        elif action != TOGGLE:
            self.patch.add_none(slot.id)
        return 0

    cdef int write_everything(self, Ledger ledger, Slots agenda, Pairs watch) except -1:
        """The watched entities and the list of a complete packet. It stops if it overruns."""
        cdef Body body = self.body
        cdef size_t i, in_ledger = 0, in_agenda = 0, in_watch = 0, spawns = 0
        cdef const Slot* slot
        cdef Action action
        cdef unsigned outcome = UNCHANGED
        self.patch.reserve(agenda.count)
        for i in range(watch.count):
            slot = agenda.find(watch.key(i), &in_agenda)
            if slot == NULL:
                slot = ledger.find(watch.key(i), &in_ledger)
            if slot == NULL or slot.base.row == NULL:
                continue
            action = news_of(slot)
            outcome = body.outcome(&slot.base, outcome == CHANGED, action if action <= HIDE else 0)
            if outcome == CHANGED:
                body.change(self.patch, &slot.base, slot.row)
            if outcome == UNCHANGED:
                body.rest(self.patch, &slot.base)
            else:
                self.accept(slot, action)
            if snap_overrun(&body.c.coder, SNAP_ENCODING):
                return 0

        for i in range(agenda.count):
            spawns += must_spawn(&agenda.items[i])
        body.expect_spawns(spawns)
        for i in range(agenda.count):
            slot = &agenda.items[i]
            action = news_of(slot)
            if action <= HIDE and slot.base.row != NULL and watch.has(slot.id, &in_watch):
                continue
            if action != END:
                self.write(slot, action)
                self.accept(slot, action)
                if snap_overrun(&body.c.coder, SNAP_ENCODING):
                    return 0
            elif not is_spent(slot):
                # A packet in flight may say otherwise, and be merged before this one.
                self.patch.add(&slot.base).id = slot.id
        body.action(END)
        return 0


cdef inline Action news_of(const Slot* slot) noexcept:
    """In a complete packet, which need not say what the base already does. END is no news."""
    cdef Action action = action_for(slot)
    if action == REMOVE_IDS or is_spent(slot):
        return END
    return END if action == CHANGE and snap_rows_equal(slot.row, slot.base.row) else action


cdef inline Draft draft_of(Body body):
    cdef Draft draft = Draft.__new__(Draft)
    draft.body, draft.patch = body, body.frame.patch
    return draft
