# The world that a receiver shows, and how a frame changes it.

cdef enum:
    # The mark of an update whose entity is not the one that had its id before.
    NEW_ENTITY = OUSTED + 1


@cython.final
@cython.internal
@cython.no_gc
cdef class Update:
    """What a frame will do to the view."""

    # Each has the row that it replaces as `before`, and the packet that first showed it as `born`.
    cdef Entries entries
    cdef Pairs unsettled
    cdef uint64_t count, weight
    cdef bint is_shown


@cython.final
@cython.internal
@cython.no_gc
cdef class View:
    cdef SnapMap shown
    # The ids for which the view, the base and the held frames may not all agree, each over the low
    # bits of the last packet that touched it. Only these can differ without a packet saying so.
    cdef Pairs unsettled

    def __cinit__(self):
        self.unsettled = new_pairs()

    def __dealloc__(self):
        snap_clear_map(&self.shown)

    cdef Update plan(self, Frame frame, SnapMap* base, bint rebased, bint anew, bint ordered):
        """Also completes the frame's patch, so that it holds whichever others are merged first.

        With `rebased` the base has been emptied. With `anew` the frame is another sender's.
        If `ordered`, it is merged before the next, so what it does to both never differs.
        """
        cdef Update update = Update.__new__(Update)
        update.entries, update.unsettled = new_entries(), new_pairs()
        update.count, update.weight = self.shown.count, self.shown.weight
        cdef Entries patch = frame.patch
        cdef size_t i = 0, j = 0, records = patch.count
        cdef uint32_t id, stamp, now = <uint32_t>frame.sequence
        cdef uint32_t reach = frame.sequence - frame.baseline if frame.baseline else MAX_AGE
        cdef Pairs old = self.known(0, UINT32_MAX, now) if rebased or anew else self.unsettled
        cdef SnapEntry* held
        cdef SnapEntry* shown
        cdef bint same
        while i < records or j < old.count:
            if i < records and (j == old.count or patch.items[i].id <= old.key(j)):
                j += j < old.count and patch.items[i].id == old.key(j)
                self.consider(update, &patch.items[i], frame.sequence, anew)
                if not ordered or patch.items[i].mark == OUSTED:
                    update.unsettled.add(patch.items[i].id, now)
                i += 1
                continue
            id, stamp = old.key(j), old.value(j)
            j += 1
            held, shown = snap_get(base, id), snap_get(&self.shown, id)
            same = snap_rows_equal(row_in(held), row_in(shown))
            if same and now - stamp >= reach:
                continue
            if anew or not frame.partial:
                held = patch.add_none(id) if held == NULL else patch.add(held)
                held.mark = UNMARKED
                if not same:
                    self.consider(update, held, frame.sequence, anew)
                    stamp = now
            update.unsettled.add(id, stamp)
        patch.tidy()
        return update

    cdef Pairs known(self, uint64_t id, uint64_t last, uint32_t stamp):
        """The ids in that range which the view, the base or any held frame may have."""
        cdef Pairs ids = new_pairs()
        cdef size_t at = self.unsettled.search(id)
        cdef const SnapEntry* entry
        while True:
            entry = snap_seek(&self.shown, id, 0)
            id = last + 1 if entry == NULL else entry.id
            if at < self.unsettled.count and self.unsettled.key(at) <= id:
                id, at = self.unsettled.key(at), at + 1
            if id > last:
                return ids
            ids.add(id, stamp)
            id += 1

    cdef int consider(self, Update update, const SnapEntry* entry, uint64_t now, bint anew) \
            except -1:
        cdef const SnapEntry* shown = snap_get(&self.shown, entry.id)
        cdef SnapEntry change = no_entry(entry.id)
        change.born, change.row, change.before = now, entry.row, row_in(shown)
        # A keyframe can also lead back to before an entity was shown.
        cdef bint another = shown == NULL or anew or not entry.born <= shown.born <= now
        if entry.row == NULL:
            if shown == NULL or entry.mark == OUSTED and not another:
                return 0
            change.mark = HIDDEN if entry.mark == HIDDEN and not another else UNMARKED
        elif another or shown.row.kind != entry.row.kind:
            change.mark = NEW_ENTITY
        elif snap_rows_equal(shown.row, entry.row):
            return 0
        else:
            change.born = shown.born
        update.entries.add(&change)
        update.count += (entry.row != NULL) - (shown != NULL)
        update.weight += 0 if entry.row == NULL else entry.row.weight
        update.weight -= 0 if shown == NULL else shown.row.weight
        return 0

    cdef int show(self, Update update) except -1:
        """Leaves in the update what it has replaced, for `give_up`."""
        cdef size_t i
        for i in range(update.entries.count):
            snap_drop_row(update.entries.items[i].before)
            update.entries.items[i].before = NULL
        update.entries.swap_with(&self.shown)
        update.is_shown = True
        return 0
