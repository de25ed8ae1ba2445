# The strings that one value with no schema has written out so far, numbered from 0.

cdef enum:
    SMALL_STRING_SLOTS = 64

cdef struct WrittenStrings:
    tw_strings table  # about half full at most
    Py_ssize_t count
    tw_string_slot small[SMALL_STRING_SLOTS]

# The table until the first string, so that a value with none has nothing to clear.
cdef tw_string_slot NO_STRINGS


cdef inline void start_strings(WrittenStrings* strings) noexcept:
    """The caller must `release_strings(strings)` in the end, whatever happens."""
    strings.table.slots = &NO_STRINGS
    strings.table.mask = strings.count = 0


cdef inline void release_strings(WrittenStrings* strings) noexcept:
    cdef size_t i
    for i in range(strings.table.mask + 1):
        release(strings.table.slots[i].text)
    if strings.table.mask >= SMALL_STRING_SLOTS:
        PyMem_Free(strings.table.slots)


cdef inline int add_string(WrittenStrings* strings, object text, bint msb) except -1:
    """Gives the next number to a string that has none."""
    if unlikely(2 * <size_t>strings.count >= strings.table.mask):
        grow_strings(strings)
    tw_keep_string(tw_find_string(&strings.table, <PyObject*>text), text, strings.count, msb)
    strings.count += 1
    return 0


cdef int grow_strings(WrittenStrings* strings) except -1:
    cdef tw_strings old = strings.table
    cdef size_t i
    if old.slots == &NO_STRINGS:
        memset(strings.small, 0, sizeof(strings.small))
        strings.table.slots, strings.table.mask = strings.small, SMALL_STRING_SLOTS - 1
        return 0
    strings.table.slots = <tw_string_slot*>allocate(2 * old.mask + 2, sizeof(tw_string_slot))
    strings.table.mask = 2 * old.mask + 1
    for i in range(old.mask + 1):
        if old.slots[i].text != NULL:
            tw_find_string(&strings.table, old.slots[i].text)[0] = old.slots[i]
    if old.slots != strings.small:
        PyMem_Free(old.slots)
    return 0
