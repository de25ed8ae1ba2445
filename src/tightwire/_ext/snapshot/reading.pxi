# Reads the records of a packet into its frame. The bytes may be anything.

@cython.final
@cython.internal
@cython.no_gc
cdef class Reading:
    cdef Body body
    cdef SnapMap* base
    cdef View view
    # Where two name one id, a record beats a removal by id, and that beats an outcome.
    cdef Entries patch, records
    cdef size_t rows

    cdef int read(self, Pairs watch, Parcel held) except -1:
        cdef Body body = self.body
        cdef Pairs toggles = new_pairs()
        cdef size_t i
        self.patch, self.records = body.frame.patch, new_entries()
        if not body.frame.partial:
            self.read_outcomes(watch)
        if self.read_list(toggles) == PIECE:
            read_piece(body, held, self.base, self.records)
        for i in range(self.records.count):
            self.patch.add(&self.records.items[i])
        if body.frame.partial:
            body.frame.listed = body.bit(&body.c.stats.listed, 0)
            self.toggle(watch, toggles)
        return body.close_patch()

    cdef inline int count_row(self) except -1:
        self.rows += 1
        if unlikely(self.rows > self.body.limits.entities):
            raise DecodeError(limit_passed(self.body.limits, self.rows, 0), "snapshot")
        return 0

    cdef int read_outcomes(self, Pairs watch) except -1:
        cdef Body body = self.body
        cdef const SnapEntry* old
        cdef unsigned outcome = UNCHANGED
        cdef size_t i
        for i in range(watch.count):
            old = snap_get(self.base, watch.key(i))
            if old != NULL:
                outcome = body.outcome(old, outcome == CHANGED, 0)
                self.follow(self.patch, old, outcome)
        return 0

    cdef inline int follow(self, Entries patch, const SnapEntry* old, unsigned outcome) except -1:
        if outcome == UNCHANGED:
            return self.body.rest(patch, old)
        if outcome == CHANGED:
            self.count_row()
            return self.body.change(patch, old, NULL)
        patch.add_none(old.id).mark = HIDDEN if outcome == WENT_OUT_OF_SIGHT else UNMARKED
        return self.body.remember(old.id, old.row)

    cdef int read_list(self, Pairs toggles) except -1:
        """Returns the action that ended it."""
        cdef Body body = self.body
        cdef uint64_t id = 0
        cdef unsigned action, sweeps = 1
        while True:
            action = body.action(END)
            body.require(action <= PIECE and (body.frame.partial or action not in (
                TOGGLE, OUST, REWIND, PIECE
            )))
            if action == END or action == PIECE:
                return action
            if action == REWIND:
                id, sweeps = 0, sweeps + 1
                body.require(sweeps <= MOST_SWEEPS)
            else:
                id = self.read_record(action, id, toggles) + 1

    cdef uint64_t read_record(self, unsigned action, uint64_t id, Pairs toggles) except? 0:
        """Its id is `id` or above. Returns that, or the last of its range."""
        cdef Body body = self.body
        cdef const SnapEntry* old = NULL
        cdef uint64_t last
        if action <= TOGGLE:
            old = snap_seek(self.base, id, body.number(body.c.stats.rank, 0))
            body.require(old != NULL)
            id = old.id
        elif action == SPAWN:
            id = snap_seek_free(self.base, id, body.number(body.c.stats.gap, 0))
        else:
            id += body.number(body.c.stats.misc, 0)
        last = id + (body.number(body.c.stats.misc, 0) if action == REMOVE_IDS else 0)
        body.require(last <= UINT32_MAX)

        if action <= HIDE:
            self.follow(self.records, old, action)
        elif action == TOGGLE:
            toggles.add(id, 0)
        elif action == SPAWN or action == REPLACE:
            self.count_row()
            body.spawn(self.records, id, 0, row_in(old), NULL)
            body.remember(id, self.records.items[self.records.count - 1].row)
        elif action == REMOVE_IDS:
            self.remove(id, last, UNMARKED, 0)
        else:
            self.remove(id, id, HIDDEN if action == HIDE_ID else OUSTED, body.born(0, False))
        return last

    cdef int remove(self, uint64_t id, uint64_t last, uint8_t mark, uint64_t born) except -1:
        cdef Pairs ids = self.view.known(id, last, 0)
        cdef SnapEntry* entry
        cdef size_t i
        for i in range(ids.count):
            entry = self.patch.add_none(ids.key(i))
            entry.mark, entry.born = mark, born
        return 0

    cdef int toggle(self, Pairs watch, Pairs toggles) except -1:
        cdef size_t i
        cdef bint watched = False
        for i in range(watch.count):
            if snap_get(self.base, watch.key(i)) != NULL:
                toggles.add(watch.key(i), 0)
        toggles.sort()
        for i in range(toggles.count):
            watched = not watched
            if i + 1 == toggles.count or toggles.key(i + 1) != toggles.key(i):
                if watched:
                    self.body.frame.watch.add(toggles.key(i), 0)
                watched = False
        return 0
