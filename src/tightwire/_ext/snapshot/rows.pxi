# An entity type compiled for snapshots, and the containers that own rows and frames.

@cython.final
@cython.internal
cdef class EntityLayout:
    cdef SnapLayout c
    # Reads and writes the packed form.
    cdef Codec codec
    cdef object annotation, version, layout
    cdef list column_paths
    # Writes a NumPy array of entities. Made when it is first needed.
    cdef Codec array_codec

    def __init__(self, Plan plan):
        cdef SnapColumn* target
        from tightwire._wire.columns import layout_of

        layout = layout_of(plan.schema)
        self.annotation, self.version, self.layout = plan.annotation, plan.version, layout
        self.codec = codec_of(layout.packed)
        self.column_paths = [column.path for _, columns in layout.kinds for column in columns]
        self.c.kind_bits = layout.kind_bits
        self.c.columns = <SnapColumn*>allocate(len(self.column_paths), sizeof(SnapColumn))
        self.c.kinds = <SnapKind*>allocate(len(layout.kinds), sizeof(SnapKind))
        for _, columns in layout.kinds:
            self.c.kinds[self.c.kind_count].first_column = self.c.column_count
            self.c.kinds[self.c.kind_count].column_count = len(columns)
            self.c.kind_count += 1
            for column in columns:
                target = &self.c.columns[self.c.column_count]
                target.size, target.zero = column.size, column.zero
                target.bits, target.guards = column.bits, column.guards
                self.c.column_count += 1
        if snap_prepare_layout(&self.c) != SNAP_OK:
            raise MemoryError

    def __dealloc__(self):
        cdef uint32_t i
        for i in range(self.c.kind_count):
            snap_drop_row(self.c.kinds[i].blank)
        PyMem_Free(self.c.kinds)
        PyMem_Free(self.c.columns)
        PyMem_Free(self.c.fresh_stats)

    cdef int64_t bits_of_a_row(self) noexcept:
        """In the packed form, for a type that an array can hold."""
        cdef int64_t i, bits = 0
        for i in range(self.c.column_count):
            bits += self.c.columns[i].bits
        return bits

    @cython.critical_section
    cdef Codec codec_for_arrays(self):
        if self.array_codec is None:
            from tightwire._wire.columns import array_of

            schema = array_of(self.layout, entity_layout(self.annotation, None).layout)
            self.array_codec = codec_of(schema)
        return self.array_codec


cdef EntityLayout entity_layout(object annotation, object version):
    cdef Plan plan = plan_for(annotation, None, version)
    with cython.critical_section(plan):
        if plan.columns is None:
            plan.columns = EntityLayout(plan)
        return <EntityLayout>plan.columns


@cython.final
@cython.internal
cdef class Rows:
    """The entities of one world, ascending by id once it is built. It never changes after that."""

    cdef SnapItem* items
    cdef size_t count

    def __cinit__(self, size_t room):
        self.items = <SnapItem*>allocate(room, sizeof(SnapItem))

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.count):
            snap_drop_row(self.items[i].row)
        PyMem_Free(self.items)

    cdef inline void append(self, uint32_t id, SnapRow* owned) noexcept:
        self.items[self.count].id = id
        self.items[self.count].row = owned
        self.count += 1

    cdef inline size_t find(self, uint32_t id, size_t guess) noexcept:
        """Where the id is, or `count`."""
        cdef size_t start = 0, left = self.count, half
        if guess < left and self.items[guess].id == id:
            return guess
        while left > 1:
            half = left // 2
            start += half if self.items[start + half].id <= id else 0
            left -= half
        return start if left and self.items[start].id == id else self.count


@cython.final
@cython.internal
cdef class History:
    """The frames that may still serve as baselines."""

    cdef SnapFrame* frames[SNAP_MAX_AGE]

    def __dealloc__(self):
        cdef int i
        for i in range(SNAP_MAX_AGE):
            snap_free_frame(self.frames[i])

    cdef inline SnapFrame* get(self, uint32_t sequence) noexcept:
        cdef SnapFrame* frame = self.frames[sequence % SNAP_MAX_AGE]
        return frame if frame != NULL and frame.sequence == sequence else NULL

    cdef void add(self, SnapFrame* owned, const SnapFrame* baseline) noexcept:
        """Drops what is too old, or older than `baseline`: baselines never move back."""
        cdef uint32_t keep_back = SNAP_MAX_AGE - 1
        cdef int i
        if baseline != NULL:
            keep_back = min(keep_back, owned.age)
        for i in range(SNAP_MAX_AGE):
            if self.frames[i] != NULL and owned.sequence - self.frames[i].sequence > keep_back:
                snap_free_frame(self.frames[i])
                self.frames[i] = NULL
        self.frames[owned.sequence % SNAP_MAX_AGE] = owned


cdef inline uint32_t entity_id(object value, str where) except? 0xFFFFFFFF:
    cdef int64_t number
    if likely(tw_small_int(value, &number) and number >> 32 == 0):
        return <uint32_t>number
    whole = index_or_none(value)
    # A bool is far likelier to come from a mask than to mean the id 0 or 1.
    if whole is None or whole >> 32 or type(value) is bool:
        raise EncodeError(f"{show(value)} is not an entity id, which is 0..4294967295", where)
    return whole


cdef int lowest_id_first(const void* a, const void* b) noexcept nogil:
    cdef uint32_t first = (<const uint32_t*>a)[0], second = (<const uint32_t*>b)[0]
    return (first > second) - (first < second)


cdef char* sort_by_id(void* structs, size_t count, size_t size) noexcept:
    """Sorts structs that start with an id. Returns one whose id comes twice, or NULL."""
    cdef char* repeat = first_out_of_order(<char*>structs, count, size)
    if repeat == NULL:
        return NULL
    qsort(structs, count, size, lowest_id_first)
    return first_out_of_order(<char*>structs, count, size)


cdef inline char* first_out_of_order(char* structs, size_t count, size_t size) noexcept:
    cdef size_t i
    for i in range(1, count):
        if lowest_id_first(structs + (i - 1) * size, structs + i * size) >= 0:
            return structs + i * size
    return NULL


cdef dict as_dict(object mapping, str expected):
    if type(mapping) is dict:
        return <dict>mapping
    if not hasattr(mapping, "keys"):
        raise TypeError(f"{expected}, not be {type(mapping).__name__}")
    return dict(mapping)


cdef inline int name_entity(object error, object id) except -1:
    """Codecs start their paths at "world", knowing nothing of ids."""
    error.path = f"world[{id}]{error.path.removeprefix('world')}"
    return 0
