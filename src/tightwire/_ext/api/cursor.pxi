# What a Packet is made of: its storage, its positions, and the plans of its plain types.

cdef enum:
    BOOL, U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64, VARUINT, VARINT, STR, BYTES, RAW
    UINT  # plus the width
    INT = UINT + 65
    PRIMITIVES = INT + 65


cdef object primitive_type(int index):
    if index >= UINT:
        return Annotated[int, markers.Bits((index - UINT) % 65, signed=index >= INT)]
    return (
        bool, markers.u8, markers.u16, markers.u32, markers.u64, markers.i8, markers.i16,
        markers.i32, markers.i64, markers.f16, markers.f32, markers.f64, markers.varuint,
        markers.varint, str, bytes, Annotated[bytes, Rest()]
    )[index]


@cython.final
@cython.internal
cdef class Primitives:
    """One format's plans for `write_u8` and its kin, each compiled on first use."""

    cdef object format
    cdef bint msb, strict
    cdef list plans
    cdef const tw_quick* quick[PRIMITIVES]  # NULL until compiled, and where there is no fast path

    def __init__(self, format):
        self.format, self.msb, self.strict = format, format.bit_order == "msb", format.strict
        self.plans = [None] * PRIMITIVES

    cdef Plan plan(self, int index):
        cdef Plan plan = <Plan>self.plans[index]
        if plan is None:
            plan = Plan(primitive_type(index), self.format, None)
            with cython.critical_section(self):
                if self.plans[index] is None:  # another thread may be using the one it made
                    self.plans[index] = plan
                    if plan.codec.quick.kind:
                        tw_publish(&self.quick[index], &plan.codec.quick)
        return plan


cdef object shared_primitives = lru_cache(64)(Primitives)
cdef Primitives NATIVE_PRIMITIVES = shared_primitives(NATIVE)
# A list's item can be replaced while other threads read it.
cdef list latest_primitives = [NATIVE_PRIMITIVES]


cdef inline Primitives primitives_for(object format):
    cdef Primitives primitives = <Primitives>latest_primitives[0]
    if primitives.format is not format:
        primitives = latest_primitives[0] = shared_primitives(checked_format(format))
    return primitives


cdef inline int checked_width(object bits, int least) except -1:
    cdef int64_t width
    if likely(tw_small_int(bits, &width) and least <= width <= 64):
        return <int>width
    return converted_width(bits, least)


cdef int converted_width(object bits, int least) except -1:
    return whole_number("bits", bits, least, 64)


@cython.internal
cdef class Cursor:
    # Never shown to Python, so it can be written in place. It is zero past `length`.
    cdef bytes storage
    cdef uint8_t* data
    cdef int64_t size, length, reading_at, writing_at, most_bits
    cdef int64_t room  # the most bits that fit now: within `most_bits`, and with slack after
    cdef bint msb
    cdef int locks, most_levels
    cdef Primitives primitives
    cdef object version
    # In a view of a stream, which has no end: told how many bits a read is short of. Else None.
    cdef Checkpoint checkpoint

    def __cinit__(self):
        self.storage = b""
        self.data = bytes_data(self.storage)
        self.room = -1
        self.most_levels = TW_MOST_LEVELS
        self.primitives = NATIVE_PRIMITIVES

    cdef int borrow(self, Reader* r) except -1:
        """Becomes a view, for reading only, from the byte at which `r` stands."""
        cdef int64_t skipped = r.pos >> 3
        self.storage = <bytes>r.owner
        self.data, self.size = <uint8_t*>r.data + skipped, r.size - skipped
        self.length = self.writing_at = r.end - 8 * skipped
        self.reading_at = r.pos & 7
        self.locks = 1
        if r.checkpoint != NULL and not r.sized:
            self.checkpoint = Checkpoint()
        return 0

    cdef inline int require_end_known(self) except -1:
        if unlikely(self.checkpoint is not None):
            raise Error("a stream does not show where an event ends: give the protocol a size")
        return 0

    cdef inline int require_unlocked(self) except -1:
        if unlikely(self.locks):
            raise Error("a packet cannot be changed from inside one of its own reads or writes")
        return 0

    cdef int64_t checked_position(self, str name, object position) except -1:
        whole = PyNumber_Index(position)
        if not 0 <= whole <= self.length:
            raise Error(f"{name} must be in 0..{self.length}, not {show(whole)}")
        return whole

    cdef int cut(self, int64_t length) except -1:
        self.require_unlocked()
        if length < self.length:
            self.data[length >> 3] &= tw_earlier_bits(length & 7, self.msb)
            memset(self.data + (length >> 3) + 1, 0, (self.length >> 3) - (length >> 3))
        self.length = length
        self.reading_at = min(self.reading_at, length)
        self.writing_at = min(self.writing_at, length)
        return 0

    cdef int make_room(self, int64_t bits) except -1:
        cdef int64_t size = (bits >> 3) + (self.size >> 1) + 4 * TW_SLACK
        cdef int64_t used = (self.length + 7) >> 3
        if bits > 8 * (self.size - TW_SLACK):
            storage = PyBytes_FromStringAndSize(NULL, size)
            memcpy(bytes_data(storage), self.data, used)
            memset(bytes_data(storage) + used, 0, size - used)
            self.storage, self.data, self.size = storage, bytes_data(storage), size
        self.room = min(self.most_bits, 8 * (self.size - TW_SLACK))
        return 0

    cdef inline void advance(self, int64_t bits) noexcept:
        self.writing_at += bits
        self.length = max(self.length, self.writing_at)

    cdef inline bint put_quickly(self, int primitive, PyObject* value) noexcept:
        cdef const tw_quick* quick = <tw_quick*>tw_published(&self.primitives.quick[primitive])
        cdef int64_t pos = self.writing_at
        cdef uint64_t code
        if unlikely(quick == NULL or pos + quick.bits > self.room or self.locks):
            return False
        if unlikely(not tw_quick_encode(quick, value, &code)):
            return False
        # Loading a word that the last write only partly covered would stall the processor.
        if likely(pos == self.length):
            self.length = self.writing_at = pos + quick.bits
            tw_append(self.data, pos, code, quick.bits, self.msb)
        else:
            self.advance(quick.bits)
            tw_overwrite(self.data, pos, code, quick.bits, self.msb)
        return True

    @cython.critical_section
    cdef inline int put(self, int primitive, object value) except -1:
        if likely(self.put_quickly(primitive, <PyObject*>value)):
            return 0
        return self.write_with(self.primitives.plan(primitive), value)

    @cython.critical_section
    cdef inline object get(self, int primitive):
        cdef const tw_quick* quick = <tw_quick*>tw_published(&self.primitives.quick[primitive])
        cdef PyObject* value
        if likely(quick != NULL and self.reading_at + quick.bits <= self.length):
            value = tw_quick_decode(
                quick, tw_peek(self.data, self.size, self.reading_at, quick.bits, self.msb)
            )
            if likely(value != NULL):
                self.reading_at += quick.bits
                return steal(value)
            PyErr_Clear()
        return self.read_with(self.primitives.plan(primitive), True)

    cdef int write_with(self, Plan plan, object value) except -1:
        """Encodes aside, at the same offset within a byte, and copies in only what succeeds."""
        cdef Writer w
        cdef int phase = self.writing_at & 7
        self.require_unlocked()
        start_writer(&w, self.msb, plan.name)
        w.out.pos, w.trail.most = phase, self.most_levels
        self.locks += 1
        try:
            set_writing_order(&w, plan.msb)
            encode_item(plan.codec, &w, value)
            set_writing_order(&w, self.msb)
            if unlikely(self.writing_at - phase + w.out.pos > self.room):
                self.extend(&w, self.writing_at - phase + w.out.pos)
            tw_splice(self.data + (self.writing_at >> 3), w.out.data, phase, w.out.pos, self.msb)
            self.advance(w.out.pos - phase)
            return 0
        finally:
            self.locks -= 1
            release(w.out.heap)

    cdef int extend(self, Writer* w, int64_t bits) except -1:
        if bits > self.most_bits:
            size, most = (bits + 7) >> 3, self.most_bits >> 3
            return refuse(w, f"the packet would take {size} bytes, above max_bytes={most}")
        return self.make_room(bits)

    cdef inline void start_reading(self, Reader* r, object root) noexcept:
        start_reader(r, self.storage, self.msb, root)
        r.data, r.size, r.pos, r.end = self.data, self.size, self.reading_at, self.length
        r.trail.most = self.most_levels
        if unlikely(self.checkpoint is not None):
            self.checkpoint.scanned, r.checkpoint = 0, <PyObject*>self.checkpoint

    cdef object read_with(self, Plan plan, bint consume):
        cdef Reader r
        if plan.runs_to_end:
            self.require_end_known()
        storage = self.storage  # a write that another thread has begun may replace it
        self.start_reading(&r, plan.name)
        r.owner = <PyObject*>storage
        self.locks += 1
        try:
            set_reading_order(&r, plan.msb)
            value = decode_item(plan.codec, &r)
            set_reading_order(&r, self.msb)
        finally:
            self.locks -= 1
        if consume:
            self.reading_at = r.pos
        return value
