# What every compiled node is, and the base of those that are stored as one integer.

@cython.internal
cdef class Codec:
    # How the fast path handles the type, if `kind` or `wide` is set.
    cdef tw_quick quick

    cdef int prepare(self, object node, Compiler compiler) except -1:
        """Fills the codec in. It is apart from construction so that types can be recursive."""
        raise NotImplementedError

    cdef int encode(self, Writer* w, object value) except -1:
        """The caller holds a reference to `value`: encoding may run code that drops others."""
        raise NotImplementedError

    cdef object decode(self, Reader* r):
        raise NotImplementedError


cdef inline bint is_quick(const tw_quick* quick) noexcept:
    return quick.kind | quick.wide


cdef inline bint nests_quickly(const tw_quick* quick) noexcept:
    """Whether the fast path can take the type as a part of another."""
    return is_quick(quick) and quick.wide != TW_LIST and quick.levels < MOST_LEVELS


cdef inline bint may_write_quickly(const tw_quick* quick, Writer* w) noexcept:
    # The fast path keeps no trail, so it needs to be sure of its depth beforehand.
    return is_quick(quick) and w.trail.depth + quick.levels <= w.trail.most


cdef inline bint may_read_quickly(const tw_quick* quick, Reader* r) noexcept:
    return is_quick(quick) and r.trail.depth + quick.levels <= r.trail.most and not r.resuming


cdef inline int encode_item(Codec codec, Writer* w, object value) except -1:
    """`codec.encode`, with the fast path tried first."""
    if may_write_quickly(&codec.quick, w) and likely(
        tw_write_value(&codec.quick, value, w.out.data, &w.out.pos, w.out.room, w.msb)
    ):
        return 0
    return codec.encode(w, value)


cdef inline object decode_item(Codec codec, Reader* r):
    """`codec.decode`, with the fast path tried first."""
    cdef PyObject* value
    if may_read_quickly(&codec.quick, r):
        value = tw_read_value(&codec.quick, r.data, r.size, &r.pos, r.end, r.msb)
        if likely(value != NULL):
            return steal(value)
    return codec.decode(r)


cdef object read_back(Writer* w, int64_t start, Codec codec):
    """What `codec` has written since `start` will decode to."""
    cdef Reader r
    written = w.out.data[start >> 3:(w.out.pos + 7) >> 3]
    start_reader(&r, written, w.msb, "")
    r.pos, r.end, r.trail = start & 7, w.out.pos - (start & ~7), w.trail
    try:
        return codec.decode(&r)
    except DecodeError as error:
        reason = f"it would not decode: {error.args[0]}"
    raise EncodeError(reason, path_of(&w.trail))


@cython.internal
cdef class NumberCodec(Codec):
    cdef Number number

    cdef int store_as(self, object node, int quick_kind) except -1:
        """Takes its storage from an `Int` node, and offers the fast path where that can serve."""
        self.number = number_from(node)
        if self.number.storage != FIXED_WIDTH or self.number.swapped or self.number.sign_on_top:
            return 0
        if self.number.bits <= TW_WORD_BITS and not max(-node.lo, node.hi) >> 62:
            self.quick.kind = quick_kind
        elif self.number.bits > 32 and quick_kind == TW_INT:
            self.quick.wide, self.quick.is_signed = TW_LONG_INT, self.number.signed
        self.quick.bits = self.number.bits
        self.quick.mask = tw_mask(self.number.bits)
        self.quick.sign_bit = self.number.sign_bit
        self.quick.bias = <int64_t>self.number.bias
        self.quick.lo = <int64_t>self.number.lo
        self.quick.span = self.number.span
        return 0

    cdef int to_number(self, Writer* w, object value, uint64_t* number) except -1:
        """Checks a value and gives a number that `self.number` allows. It writes nothing."""
        raise NotImplementedError

    cdef object from_number(self, Reader* r, int64_t start, uint64_t number):
        """Checks any number and gives its value. It reads nothing; `start` is for errors."""
        raise NotImplementedError

    cdef int encode(self, Writer* w, object value) except -1:
        cdef uint64_t number
        self.to_number(w, value, &number)
        return put_number(w, &self.number, number)

    cdef object decode(self, Reader* r):
        cdef int64_t start = r.pos
        cdef uint64_t number
        get_number(r, &self.number, &number)
        return self.from_number(r, start, number)


cdef int reject_range(Reader* r, int64_t start, const Number* number, uint64_t value) except -1:
    return reject(r, start, f"{arrived(number, value)} is outside {describe_range(number)}")


cdef bint is_numpy_bool(object value) except -1:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.bool_)


cdef object index_or_none(object value):
    """The plain int that an integer of any class stands for."""
    try:
        return PyNumber_Index(value)
    except TypeError:
        return None
