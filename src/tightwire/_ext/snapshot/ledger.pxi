# What a sender knows of each id that its client sees, or may still be showing.

cdef struct Slot:
    uint32_t id
    # Above `id` only for a range in which every id has gone.
    uint32_t last
    # The present row, or NULL once the entity has gone.
    SnapRow* row
    # The most weight that the client may be holding for it.
    uint64_t claim
    # How many entries of the base come before it.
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
    # It headed the queue and did not go; it did not fit even when it went first.
    uint8_t missed, large
    SnapEntry base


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

    cdef inline Slot* add(self, const Slot* slot) except NULL:
        make_room(<void**>&self.items, &self.room, self.count + 1, sizeof(Slot))
        self.items[self.count] = slot[0]
        self.count += 1
        return &self.items[self.count - 1]

    cdef inline Slot* find(self, uint32_t id, size_t* cursor) noexcept:
        cdef size_t at = snap_search_on(self.items, sizeof(Slot), self.count, id, cursor[0])
        cursor[0] = at
        return &self.items[at] if at < self.count and self.items[at].id == id else NULL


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

    cdef Agenda survey(self, Scene scene, uint64_t now):
        """Compares the slots with what the client is to have in the packet `now`."""
        cdef Agenda agenda = Agenda.__new__(Agenda)
        agenda.slots, agenda.replaced = Slots.__new__(Slots), new_pairs()
        # Births in another world tell nothing about this one's entities.
        cdef uint64_t known = self.serial if scene.rows.lineage is self.lineage else <uint64_t>-1
        cdef const Item* item = scene.items
        cdef const Item* end = item + scene.count
        cdef Slot* slot
        cdef uint64_t weight = 0, held_count = 0, held_weight = 0
        cdef uint32_t rank = 0
        cdef size_t i
        for i in range(self.slots.count):
            slot = &self.slots.items[i]
            while item < end and item.id < slot.id:
                add_newcomer(agenda, item, rank, now)
                item += 1
            slot.rank = rank
            held_weight += slot.claim
            if item < end and item.id == slot.id and slot.row != NULL and item.birth <= known:
                if item.row != slot.row and snap_rows_equal(item.row, slot.row):
                    # From now on its address is enough.
                    snap_drop_row(slot.row)
                    slot.row = snap_keep_row(item.row)
                if likely(item.row == slot.row and slot.settled):
                    rank, held_count, weight = rank + 1, held_count + 1, weight + slot.claim
                    item += 1
                    continue
            rank += slot.base.row != NULL
            held_count += slot.shown
            agenda.replaced.add(i, 0)
            if item == end or item.id > slot.last:
                add_absent(agenda, slot, scene, known, now)
            else:
                item = add_present(agenda, slot, item, end, known, now)
        while item < end:
            add_newcomer(agenda, item, rank, now)
            item += 1
        agenda.weight += weight
        agenda.held_count, agenda.held_weight = held_count, held_weight
        return agenda

    cdef int take(self, Agenda agenda, Scene scene) except -1:
        cdef Slots old = self.slots, slots = old
        cdef Slot* slot
        cdef size_t i, at = 0, cursor = 0
        if agenda.reshaped:
            slots = Slots.__new__(Slots)
            make_room(<void**>&slots.items, &slots.room, old.count + agenda.slots.count, sizeof(Slot))
        self.lineage, self.serial, self.slots = scene.rows.lineage, scene.rows.serial, slots
        for i in range(agenda.slots.count):
            snap_keep_row(agenda.slots.items[i].row)
        for i in range(agenda.replaced.count):
            snap_drop_row(old.items[agenda.replaced.key(i)].row)
            if not agenda.reshaped:
                old.items[agenda.replaced.key(i)] = agenda.slots.items[i]
        if not agenda.reshaped:
            return 0
        for i in range(agenda.slots.count + 1):
            slot = &agenda.slots.items[i] if i < agenda.slots.count else NULL
            while at < old.count and (slot == NULL or old.items[at].id < slot.id):
                if not agenda.replaced.has(at, &cursor):
                    slots.add(&old.items[at])
                at += 1
            if slot != NULL and not is_spent(slot):
                slots.add(slot)
        return 0

    cdef void merge(self, Frame frame) noexcept:
        """The client has this packet, so it becomes part of the base."""
        cdef size_t i, cursor = 0
        cdef const SnapEntry* entry
        cdef Slot* slot
        for i in range(frame.patch.count):
            entry = &frame.patch.items[i]
            slot = self.slots.find(entry.id, &cursor)
            if slot == NULL:
                continue
            snap_drop_entry(&slot.base)
            slot.base = snap_keep_entry(entry)
            slot.doubt &= frame.sequence < slot.born
            slot.settled = frame.sequence >= slot.since and snap_rows_equal(entry.row, slot.row)
            if slot.settled:
                slot.shown, slot.weight = slot.row != NULL, 0
                slot.claim = slot.row.weight if slot.shown else 0

    cdef void forget_base(self) noexcept:
        cdef size_t i
        for i in range(self.slots.count):
            snap_drop_entry(&self.slots.items[i].base)
            self.slots.items[i].settled = False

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


cdef int add_newcomer(Agenda agenda, const Item* item, uint32_t rank, uint64_t now) except -1:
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
    cdef const Item* item
    if slot.row != NULL:
        slot.row, slot.hidden, slot.settled, slot.since, slot.cost = NULL, True, False, now, 0
    if slot.hidden:
        item = scene.rows.find(slot.id)
        slot.hidden = item != NULL and item.birth <= known and (
            scene.seen.items[item - scene.rows.items].row != NULL
        )
    agenda.reshaped |= is_spent(slot)
    return 0


cdef const Item* add_present(
    Agenda agenda, const Slot* old, const Item* item, const Item* end, uint64_t known, uint64_t now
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
