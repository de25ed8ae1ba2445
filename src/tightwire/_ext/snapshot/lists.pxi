# Growing arrays of numbers and of entries.

cdef inline int make_room(void** items, size_t* room, size_t wanted, size_t size) except -1:
    if likely(wanted <= room[0]):
        return 0
    wanted = max(wanted, 2 * room[0], <size_t>12)
    cdef void* larger = PyMem_Realloc(items[0], wanted * size)
    if larger == NULL:
        raise MemoryError
    items[0], room[0] = larger, wanted
    return 0


@cython.final
@cython.internal
@cython.freelist(16)
cdef class Pairs:
    """Pairs of 32-bit numbers, a key over a value."""

    cdef uint64_t* items
    cdef size_t count, room

    def __dealloc__(self):
        PyMem_Free(self.items)

    cdef inline int reserve(self, size_t count) except -1:
        return make_room(<void**>&self.items, &self.room, count, sizeof(uint64_t))

    cdef inline int add(self, uint32_t key, uint32_t value) except -1:
        self.reserve(self.count + 1)
        self.items[self.count] = <uint64_t>key << 32 | value
        self.count += 1
        return 0

    cdef inline uint32_t key(self, size_t at) noexcept:
        return self.items[at] >> 32

    cdef inline uint32_t value(self, size_t at) noexcept:
        return <uint32_t>self.items[at]

    cdef int sort(self) except -1:
        self.reserve(2 * self.count + 1)
        snap_sort(self.items, self.items + self.count, self.count)
        return 0

    cdef size_t search(self, uint64_t key) noexcept:
        """Once sorted: the first whose key is not below this one."""
        if not self.count:
            return 0
        return snap_search(<const char*>self.items + 4, sizeof(uint64_t), self.count, key)

    cdef inline bint has(self, uint32_t key, size_t* cursor) noexcept:
        """Once sorted, and for keys that are asked for in order."""
        while cursor[0] < self.count and self.key(cursor[0]) < key:
            cursor[0] += 1
        return cursor[0] < self.count and self.key(cursor[0]) == key


cdef inline Pairs new_pairs():
    return Pairs.__new__(Pairs)


cdef inline SnapRow* row_in(const SnapEntry* entry) noexcept:
    return NULL if entry == NULL else entry.row


cdef inline SnapEntry no_entry(uint32_t id) noexcept:
    return SnapEntry(id, 0, 0, 0, 0, 0, NULL, NULL)


@cython.final
@cython.internal
@cython.freelist(16)
cdef class Entries:
    cdef SnapEntry* items
    cdef size_t count, room

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.count):
            snap_drop_entry(&self.items[i])
        PyMem_Free(self.items)

    cdef inline int reserve(self, size_t count) except -1:
        return make_room(<void**>&self.items, &self.room, count, sizeof(SnapEntry))

    cdef inline SnapEntry* add(self, const SnapEntry* entry) except NULL:
        """Takes references of its own, and returns the copy."""
        self.reserve(self.count + 1)
        self.items[self.count] = snap_keep_entry(entry)
        self.count += 1
        return &self.items[self.count - 1]

    cdef inline SnapEntry* add_none(self, uint32_t id) except NULL:
        cdef SnapEntry entry = no_entry(id)
        return self.add(&entry)

    cdef inline size_t end_of_run(self, size_t at) noexcept:
        at += at < self.count
        while at < self.count and self.items[at - 1].id < self.items[at].id:
            at += 1
        return at

    cdef int tidy(self) except -1:
        """Sorts by id, by merging the runs that ascend. Of two with one id, the later stays."""
        cdef SnapEntry* merged
        cdef size_t count, left, middle, right, end
        while self.end_of_run(0) < self.count:
            merged = <SnapEntry*>PyMem_Realloc(NULL, self.count * sizeof(SnapEntry))
            if merged == NULL:
                raise MemoryError
            count = end = 0
            while end < self.count:
                left = end
                middle = right = self.end_of_run(left)
                end = self.end_of_run(middle)
                while left < middle or right < end:
                    if right == end or left < middle and self.items[left].id < self.items[right].id:
                        merged[count] = self.items[left]
                        left += 1
                    else:
                        if left < middle and self.items[left].id == self.items[right].id:
                            snap_drop_entry(&self.items[left])
                            left += 1
                        merged[count] = self.items[right]
                        right += 1
                    count += 1
            PyMem_Free(self.items)
            self.items, self.room, self.count = merged, self.count, count
        return 0

    cdef int swap_with(self, SnapMap* map) except -1:
        """Puts each into the map, and takes what was there. On failure the map is as it was."""
        cdef size_t i
        for i in range(self.count):
            if snap_swap(map, &self.items[i]) != SNAP_OK:
                self.swap_back(map, i)
                raise MemoryError
        return 0

    cdef void swap_back(self, SnapMap* map, size_t count) noexcept:
        while count:
            count -= 1
            snap_swap(map, &self.items[count])


cdef inline Entries new_entries():
    return Entries.__new__(Entries)
