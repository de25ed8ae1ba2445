# What a keyframe says after its entities, so that its receiver can read the next ordered packet.

cdef enum:
    # Marks, for as long as it takes to code a keyframe.
    WATCHED = 64
    STALE = 128


cdef int code_keyframe(Body body, Frame state, Entries entries) except -1:
    """An encoder passes its newest frame and its base, and a decoder those that it has just read.

    The statistics come last, since a decoder's take the place of those that read them.
    """
    cdef size_t i
    state.digest = body.raw(32, state.digest)
    state.rate = body.raw(32, state.rate)
    for i in range(entries.count):
        if entries.items[i].row != NULL:
            code_motion(body, &entries.items[i])
    code_examples(body, state)
    cdef Parcel parcel = state.parcel
    cdef size_t length
    if body.bit(&body.c.stats.flag, parcel is not None):
        state.parcel = parcel = body.parcel(parcel)
        length = body.number(body.c.stats.misc, len(parcel.data) - parcel.missing)
        body.require(length < <size_t>len(parcel.data))
        body.raw_bytes(parcel.data, length)
        parcel.mark(0, length)
    if body.mode == SNAP_ENCODING:
        return code_statistics(body, state.stats)
    cdef Frame fresh = frame_after(body.layout, None)
    code_statistics(body, fresh.stats)
    memcpy(state.stats, fresh.stats, body.layout.stats_bytes)
    return 0


cdef int code_motion(Body body, SnapEntry* entry) except -1:
    cdef SnapStats* stats = body.c.stats
    cdef uint64_t now = body.frame.sequence
    cdef uint8_t marks = WATCHED * body.bit(&stats.listed, entry.mark & WATCHED)
    entry.mark = marks + STALE * body.bit(&stats.partial, entry.mark & STALE)
    entry.history = min(body.number(stats.merged, entry.history), 255U)
    body.require(entry.history <= SPAWNED)
    if not entry.history:
        return 0
    entry.stamp = now - min(body.number(stats.tick, now - entry.stamp), now)
    entry.span = 1 + min(body.number(stats.rank, entry.span - 1), 254U)

    # Only the numbers of the row before matter.
    cdef const SnapKind* kind = &body.layout.kinds[entry.row.kind]
    cdef uint32_t i, word
    cdef uint64_t step, size
    cdef bint decoding = body.mode == SNAP_DECODING
    if decoding:
        entry.before = snap_copy_columns(entry.row, kind)
        if entry.before == NULL:
            raise MemoryError
    cdef const SnapRow* before = entry.row if entry.before == NULL else entry.before
    for i in range(kind.column_count):
        size, word = kind.columns[i].size, entry.row.words[i]
        if size:
            step = (before.words[i] + size - word) % size
            step = body.number(stats.misc, 2 * step if 2 * step < size else 2 * (size - step) - 1)
            body.require(step < size)
            if decoding:
                entry.before.words[i] = (word + (size - 1 - step // 2 if step % 2 else step // 2)) \
                    % size
    return 0


cdef int code_examples(Body body, Frame state) except -1:
    """Oldest first, each as if it spawned."""
    cdef const SnapExamples* given = &state.examples.c
    cdef Examples read = Examples.__new__(Examples)
    cdef Entries spawns = new_entries()
    cdef bint decoding = body.mode == SNAP_DECODING
    cdef size_t back = body.raw(8, given.count)
    cdef uint32_t id = 0
    cdef SnapRow* row = NULL
    body.require(back <= SNAP_MOST_EXAMPLES)
    while back:
        back -= 1
        if not decoding:
            id = given.ids[given.count - 1 - back]
            row = snap_example(given, back)
        id = body.number(body.c.stats.gap, id)
        body.c.draft.allowance = body.limits.weight
        body.spawn(spawns, id, 0, NULL, row)
        body.remember(id, spawns.items[spawns.count - 1].row)
        snap_add_example(&read.c, id, spawns.items[spawns.count - 1].row)
    if decoding:
        state.examples = read
    return 0


cdef int code_statistics(Body body, SnapStats* stats) except -1:
    """A decoder's must be fresh."""
    cdef SnapColumnStats* own
    cdef const SnapColumn* column
    cdef uint32_t i, slot
    code_cells(body, <SnapCell*>&stats.cells, sizeof(stats.cells) // sizeof(SnapCell))
    code_tables(body, <SnapTable*>&stats.tables, sizeof(stats.tables) // sizeof(SnapTable))
    for i in range(body.layout.column_count):
        own, column = &stats.columns[i], &body.layout.columns[i]
        code_cells(body, <SnapCell*>&own.cells, sizeof(own.cells) // sizeof(SnapCell))
        code_tables(body, <SnapTable*>&own.tables, sizeof(own.tables) // sizeof(SnapTable))
        for slot in range(16):
            if body.bit(&body.c.stats.flag, own.recent[slot] != column.zero):
                own.recent[slot] = body.raw(column.bits, own.recent[slot])
                body.require(own.recent[slot] < column.size)
        own.trend = <int32_t>body.raw(7, own.trend + SNAP_TREND_LIMIT) - SNAP_TREND_LIMIT
        body.require(own.trend <= SNAP_TREND_LIMIT)
    return 0


cdef int code_cells(Body body, SnapCell* cells, size_t count) except -1:
    cdef size_t i
    for i in range(count):
        if body.bit(&body.c.stats.flag, cells[i] != SNAP_FRESH_CELL):
            cells[i] = body.raw(16, cells[i])
            body.require(cells[i] >> 4 != 0)
    return 0


cdef int code_tables(Body body, SnapTable* tables, size_t count) except -1:
    cdef size_t i, s
    cdef uint64_t total
    for i in range(count):
        if body.bit(&body.c.stats.flag, tables[i].uses):
            tables[i].uses, total = body.raw(4, tables[i].uses), 0
            for s in range(15):
                total += body.number(body.c.stats.misc, tables[i].sums[s] - total)
                body.require(total <= SNAP_TABLE_TOTAL)
                tables[i].sums[s] = total
    return 0
