# What a sender knows of each id that its client sees, or may still be showing.

cdef struct Slot:
    uint32_t id
    # Above `id` only for a range in which every id has gone.
    uint32_t last
    # The present row, or NULL once the entity has gone.
    SnapRow* row
    # The most weight that the client may be holding for it.
    uint64_t claim
    # In an agenda: how many entries of the base come before it.
    uint32_t rank
    # The client has acknowledged the present state.
    uint8_t settled
    # The client may have it.
    uint8_t shown
    # The client may have an earlier entity with this id.
    uint8_t doubt
    # It has gone from `visible`, but not from the world.
    uint8_t hidden
    # The packets that could first tell of its state and of its birth, and the last that carried it.
    uint64_t since, born, sent
    uint32_t kind
    # For a budget: the bits that it last took, and the priority that it has gained by waiting.
    uint32_t cost
    float weight
    # It was picked and did not go; it did not fit even when it went first.
    uint8_t missed, large
    SnapEntry base


cdef struct Glance:
    # All that has to be read of a slot to pass it by, apart from the slots to spare the cache.
    uint32_t id, rank
    # NULL unless it is settled.
    SnapRow* row


cdef inline SnapRow* settled_row(const Slot* slot) noexcept:
    return slot.row if slot.settled else NULL


cdef inline bint is_spent(const Slot* slot) noexcept:
    return slot.row == NULL and not slot.shown


cdef inline bint must_spawn(const Slot* slot) noexcept:
    return slot.row != NULL and (slot.doubt or slot.base.row == NULL)


@cython.final
@cython.internal
cdef class Slots:
    """Ascending by id."""

    cdef Slot* items
    cdef size_t count, room

    def __dealloc__(self):
        PyMem_Free(self.items)

    cdef inline int reserve(self, size_t count) except -1:
        return make_room(<void**>&self.items, &self.room, count, sizeof(Slot))

    cdef inline Slot* add(self, const Slot* slot) except NULL:
        self.reserve(self.count + 1)
        self.items[self.count] = slot[0]
        self.count += 1
        return &self.items[self.count - 1]

    cdef inline Slot* find(self, uint32_t id, size_t* cursor) noexcept:
        cdef size_t at = snap_search_on(self.items, sizeof(Slot), self.count, id, cursor[0])
        cdef bint found = at < self.count and self.items[at].id == id
        cursor[0] = at + found
        return &self.items[at] if found else NULL


@cython.final
@cython.internal
@cython.no_gc
cdef class Agenda:
    """Copies of the slots that are not settled. The ledger takes them once their packet is made."""

    cdef Slots slots
    # The places in the ledger of those that it replaces, and whether there is not one for each.
    cdef Pairs replaced
    cdef bint reshaped
    # Of the client's world, and the most that the client may be holding.
    cdef uint64_t weight, held_count, held_weight


@cython.final
@cython.internal
@cython.no_gc
cdef class Ledger:
    cdef Slots slots
    # One for each slot.
    cdef Glance* glances
    cdef size_t glance_room, last_agenda
    # The last capture that was sent.
    cdef object lineage
    cdef uint64_t serial

    def __cinit__(self):
        self.slots = Slots.__new__(Slots)

    def __dealloc__(self):
        cdef size_t i
        for i in range(0 if self.slots is None else self.slots.count):
            snap_drop_row(self.slots.items[i].row)
            snap_drop_entry(&self.slots.items[i].base)
        PyMem_Free(self.glances)

    cdef inline size_t search(self, uint32_t id, size_t start) noexcept:
        return snap_search_on(self.glances, sizeof(Glance), self.slots.count, id, start)

    cdef inline Slot* find(self, uint32_t id, size_t* cursor) noexcept:
        cdef size_t at = self.search(id, cursor[0])
        cursor[0] = at
        if at == self.slots.count or self.glances[at].id != id:
            return NULL
        self.slots.items[at].rank = self.glances[at].rank
        return &self.slots.items[at]

    cdef list ids_in_the_world(self):
        """As far as is known."""
        cdef list ids = []
        cdef size_t i = 0
        while i < self.slots.count:
            if self.slots.items[i].row != NULL or self.slots.items[i].hidden:
                ids.append(self.slots.items[i].id)
            i += 1
        return ids

    cdef void refresh_glances(self, size_t start) noexcept:
        cdef const Slot* slot
        cdef size_t i
        for i in range(start, self.slots.count):
            slot = &self.slots.items[i]
            self.glances[i].id, self.glances[i].row = slot.id, settled_row(slot)

    cdef Agenda survey(self, Scene scene, uint64_t now, bint weighs):
        """Compares the slots with what the client is to have in the packet `now`."""
        cdef Agenda agenda = Agenda.__new__(Agenda)
        agenda.slots, agenda.replaced = Slots.__new__(Slots), new_pairs()
        agenda.slots.reserve(self.last_agenda + 8)
        agenda.replaced.reserve(self.last_agenda + 8)
        # Births in another world tell nothing about this one's entities.
        cdef uint64_t known = self.serial if scene.rows.lineage is self.lineage else <uint64_t>-1
        cdef const Resident* item = scene.items
        cdef const Resident* end = item + scene.count
        cdef Glance* glance = self.glances
        cdef Slot* slot
        cdef uint64_t weight = 0, settled = 0
        cdef uint32_t rank = 0
        cdef size_t i
        for i in range(self.slots.count):
            glance = &self.glances[i]
            if end - item > BATCH and i + BATCH < self.slots.count:
                snap_prefetch(item[BATCH].row, item[BATCH].row != glance[BATCH].row)
            while item < end and unlikely(item.id < glance.id):
                add_newcomer(agenda, item, rank, now)
                item += 1
            glance.rank, slot = rank, &self.slots.items[i]
            if item < end and item.id == glance.id and item.birth <= known:
                if item.row != glance.row and item.row != slot.row and (
                    snap_rows_equal(item.row, slot.row)
                ):
                    # From now on its address is enough.
                    snap_drop_row(slot.row)
                    slot.row = snap_keep_row(item.row)
                    glance.row = settled_row(slot)
                if item.row == glance.row:
                    weight += item.row.weight if weighs else 0
                    rank, settled, item = rank + 1, settled + 1, item + 1
                    continue
            slot.rank = rank
            snap_prefetch(slot.base.row, 64 * (slot.base.row != NULL))
            snap_prefetch(slot.base.before, 64 * (slot.base.before != NULL))
            rank += slot.base.row != NULL
            agenda.held_count += slot.shown
            agenda.held_weight += slot.claim
            agenda.replaced.add(i, 0)
            if item == end or item.id > slot.last:
                add_absent(agenda, slot, scene, known, now)
            else:
                item = add_present(agenda, slot, item, end, known, now)
        while item < end:
            add_newcomer(agenda, item, rank, now)
            item += 1
        agenda.weight += weight
        agenda.held_weight += weight
        agenda.held_count += settled
        return agenda

    cdef int make_room_for(self, Agenda agenda) except -1:
        self.slots.reserve(self.slots.count - agenda.replaced.count + agenda.slots.count)
        return make_room(<void**>&self.glances, &self.glance_room, self.slots.room, sizeof(Glance))

    cdef void take(self, Agenda agenda, Scene scene) noexcept:
        cdef size_t i, at
        self.lineage, self.serial = scene.rows.lineage, scene.rows.serial
        self.last_agenda = agenda.slots.count
        for i in range(agenda.slots.count):
            snap_keep_row(agenda.slots.items[i].row)
        for i in range(agenda.replaced.count):
            at = agenda.replaced.key(i)
            snap_drop_row(self.slots.items[at].row)
            if not agenda.reshaped:
                self.slots.items[at], self.glances[at].row = agenda.slots.items[i], NULL
        if agenda.reshaped:
            self.rearrange(agenda)

    cdef void rearrange(self, Agenda agenda) noexcept:
        """Takes out the slots that the agenda replaces, and merges in its own from the end."""
        cdef Slot* slots = self.slots.items
        cdef size_t i, start, end, count = self.slots.count, first = count, added = 0
        if agenda.replaced.count:
            first = count = agenda.replaced.key(0)
        for i in range(agenda.replaced.count):
            start = agenda.replaced.key(i) + 1
            end = agenda.replaced.key(i + 1) if i + 1 < agenda.replaced.count else self.slots.count
            memmove(slots + count, slots + start, (end - start) * sizeof(Slot))
            count += end - start
        for i in range(agenda.slots.count):
            added += not is_spent(&agenda.slots.items[i])
        self.slots.count = count + added
        for i in reversed(range(agenda.slots.count)):
            if not is_spent(&agenda.slots.items[i]):
                start = count
                while start and slots[start - 1].id > agenda.slots.items[i].id:
                    start -= 1
                memmove(slots + start + added, slots + start, (count - start) * sizeof(Slot))
                count, added = start, added - 1
                slots[count + added] = agenda.slots.items[i]
        self.refresh_glances(min(first, count))

    cdef void merge(self, Frame frame) noexcept:
        """The client has this packet, so it becomes part of the base. That uses up its patch."""
        cdef size_t i, at = 0
        cdef uint32_t places[BATCH]
        # Other clients have had their turns since these were in the cache.
        snap_prefetch(frame.patch.items, frame.patch.count * sizeof(SnapEntry))
        snap_prefetch(self.glances, min(self.slots.count, 8 * frame.patch.count) * sizeof(Glance))
        for i in range(frame.patch.count + BATCH if self.slots.count else 0):
            if i >= BATCH:
                self.merge_entry(frame, &frame.patch.items[i - BATCH], places[i % BATCH])
            if i < frame.patch.count:
                places[i % BATCH] = at = self.search(frame.patch.items[i].id, at)
                snap_prefetch(self.slots.items + at, sizeof(Slot))

    cdef inline void merge_entry(self, Frame frame, SnapEntry* entry, size_t at) noexcept:
        cdef Slot* slot = self.slots.items + at
        cdef uint64_t sequence = frame.sequence
        cdef bint counts = entry.mark != IF_WHOLE or frame.whole
        if counts and at < self.slots.count and slot.id == entry.id:
            slot.base, entry[0] = entry[0], slot.base
            slot.base.mark = UNMARKED
            slot.doubt &= sequence < slot.born
            slot.settled = sequence >= slot.since and snap_rows_equal(slot.base.row, slot.row)
            self.glances[at].row = settled_row(slot)
            if slot.settled:
                slot.shown, slot.weight = slot.row != NULL, 0
                slot.claim = slot.row.weight if slot.shown else 0

    cdef void forget_base(self) noexcept:
        cdef size_t i
        for i in range(self.slots.count):
            snap_drop_entry(&self.slots.items[i].base)
            self.slots.items[i].settled = False
        self.refresh_glances(0)

    cdef void join_the_long_gone(self, size_t living, uint64_t now) noexcept:
        """With no acks they would pile up for ever, so neighbours become one range."""
        cdef Slot* slots = self.slots.items
        cdef size_t i, count = 0
        cdef bint old, after_old = False
        if self.slots.count <= 2 * living + 1024:
            return
        for i in range(self.slots.count):
            old = slots[i].row == NULL and (
                slots[i].since + MAX_AGE < now or slots[i].last > slots[i].id
            )
            if old and after_old:
                slots[count - 1].last, slots[count - 1].since = slots[i].last, now
                slots[count - 1].hidden, slots[count - 1].shown = False, True
            else:
                slots[count] = slots[i]
                count += 1
            after_old = old
        self.slots.count = count
        self.refresh_glances(0)


cdef int add_newcomer(Agenda agenda, const Resident* item, uint32_t rank, uint64_t now) except -1:
    cdef Slot slot
    memset(&slot, 0, sizeof(Slot))
    slot.id = slot.last = slot.base.id = item.id
    slot.row, slot.kind, slot.rank = item.row, item.row.kind, rank
    slot.since = slot.born = now
    agenda.slots.add(&slot)
    agenda.reshaped = True
    agenda.weight += item.row.weight
    return 0


cdef int add_absent(Agenda agenda, const Slot* old, Scene scene, uint64_t known, uint64_t now) \
        except -1:
    cdef Slot* slot = agenda.slots.add(old)
    cdef const Resident* item
    if slot.row != NULL:
        slot.row, slot.hidden, slot.settled, slot.since, slot.cost = NULL, True, False, now, 0
    if slot.hidden:
        item = scene.rows.find(slot.id)
        slot.hidden = item != NULL and item.birth <= known and (
            scene.seen.items[item - scene.rows.items].row != NULL
        )
    agenda.reshaped |= is_spent(slot)
    return 0


cdef const Resident* add_present(
    Agenda agenda, const Slot* old, const Resident* item, const Resident* end, uint64_t known,
    uint64_t now
) except? NULL:
    """For each item that has the slot's id, or lies in its range. Returns the next item."""
    cdef uint64_t start = old.id
    cdef Slot* slot
    while item < end and item.id <= old.last:
        add_range(agenda, old, start, item.id, now)
        slot = agenda.slots.add(old)
        if item.birth > known or item.row.kind != old.kind or old.row == NULL and not old.hidden:
            slot.born = slot.since = now
            slot.doubt, slot.kind, slot.cost = old.shown, item.row.kind, 0
        if item.row != old.row:
            slot.row, slot.since, slot.large = item.row, now, False
        slot.id = slot.last = slot.base.id = item.id
        slot.settled = slot.hidden = False
        agenda.weight += item.row.weight
        start = <uint64_t>item.id + 1
        item += 1
    add_range(agenda, old, start, <uint64_t>old.last + 1, now)
    agenda.reshaped |= old.last > old.id
    return item


cdef inline int add_range(
    Agenda agenda, const Slot* old, uint64_t start, uint64_t end, uint64_t now
) except -1:
    cdef Slot* slot
    if unlikely(start < end):
        slot = agenda.slots.add(old)
        slot.id, slot.last, slot.since, slot.claim = start, end - 1, now, 0
    return 0
