# Optional values and unions.

@cython.final
@cython.internal
cdef class OptionalCodec(Codec):
    """A bool says whether the value is there."""

    cdef Codec present, inner

    cdef int prepare(self, object node, Compiler compiler) except -1:
        self.present, self.inner = compiler.codec(node.presence), compiler.codec(node.inner)
        if nests_quickly(&self.inner.quick):
            self.quick.wide, self.quick.bits = TW_OPTIONAL, self.present.quick.bits
            self.quick.inner, self.quick.levels = &self.inner.quick, self.inner.quick.levels
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        put_word(w, value is not None, self.present.quick.bits)
        return 0 if value is None else encode_item(self.inner, w, value)

    cdef object decode(self, Reader* r):
        return decode_item(self.inner, r) if decode_item(self.present, r) is True else None


cdef inline object plain_value(object value):
    return value._value_ if isinstance(value, Enum) else value


@cython.final
@cython.internal
cdef class Test:
    cdef Sibling sibling
    cdef object mask, equals

    def __init__(self, node):
        self.sibling = Sibling(node.sibling)
        self.mask, self.equals = node.mask, plain_value(node.equals)

    cdef str describe(self, Trail* trail):
        return f"{self.sibling.name} is {show(self.sibling.value(trail))}"

    cdef bint holds(self, Trail* trail) except -1:
        value = self.sibling.value(trail)
        if value is None:
            return False
        if type(value) is not int:
            value = plain_value(value)
        if self.mask is None:
            return value == self.equals
        if type(value) is not int:
            value = int(value) if is_numpy_bool(value) else index_or_none(value) or 0
        return value & self.mask


@cython.final
@cython.internal
cdef class ConditionalCodec(Codec):
    """Earlier fields say whether the value is there."""

    cdef Codec inner
    cdef list tests

    cdef int prepare(self, object node, Compiler compiler) except -1:
        self.inner = compiler.codec(node.inner)
        self.tests = [Test(test) for test in node.presence.tests]
        return 0

    cdef bint holds(self, Trail* trail) except -1:
        for test in self.tests:
            if not (<Test>test).holds(trail):
                return False
        return True

    cdef int encode(self, Writer* w, object value) except -1:
        if self.holds(&w.trail) != (value is not None):
            cause = " and ".join([(<Test>test).describe(&w.trail) for test in self.tests])
            wanted = "needs a value" if value is None else "must be None"
            return refuse(w, f"it is {show(value)}, but {wanted} when {cause}")
        return 0 if value is None else encode_item(self.inner, w, value)

    cdef object decode(self, Reader* r):
        return decode_item(self.inner, r) if self.holds(&r.trail) else None


@cython.final
@cython.internal
cdef class TrailingCodec(Codec):
    """The value is there if any bytes are."""

    cdef Codec inner

    cdef int prepare(self, object node, Compiler compiler) except -1:
        self.inner = compiler.codec(node.inner)
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        cdef int64_t start = w.out.pos
        if value is None:
            w.out.ended = min(w.out.ended, start)
            return 0
        encode_item(self.inner, w, value)
        if w.out.pos - start < 8:
            return refuse(w, f"{show(value)} takes less than a byte, so it would arrive as None")
        return 0

    cdef object decode(self, Reader* r):
        return decode_item(self.inner, r) if r.end - r.pos >= 8 else None


@cython.final
@cython.internal
cdef class Alternative:
    cdef uint64_t id
    cdef Codec codec


@cython.final
@cython.internal
cdef class UnionCodec(Codec):
    cdef Number number
    cdef Index by_class, by_id

    cdef int prepare(self, object node, Compiler compiler) except -1:
        cdef Alternative each
        self.number = number_from(node.number)
        by_class, by_id = {}, {}
        for variant in node.variants:
            by_class[variant.cls] = by_id[variant.id] = each = Alternative()
            each.id = PyLong_AsUnsignedLongLongMask(variant.id)
            each.codec = compiler.codec(variant.node)
        self.by_class, self.by_id = Index(by_class), Index(by_id)
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        cdef PyObject* chosen = self.by_class.for_class_of(value)
        if unlikely(chosen == NULL):
            return self.refuse_stranger(w, value)
        put_number(w, &self.number, (<Alternative>chosen).id)
        return encode_item((<Alternative>chosen).codec, w, value)

    cdef int refuse_stranger(self, Writer* w, object value) except -1:
        return refuse_type(w, value, " or ".join([cls.__name__ for cls in self.by_class.items]))

    cdef object decode(self, Reader* r):
        cdef int64_t start = r.pos
        cdef uint64_t number
        get_number(r, &self.number, &number)
        chosen = self.by_id.for_id(&self.number, number)
        if unlikely(chosen is None):
            self.reject_stranger(r, start, number)
        return decode_item((<Alternative>chosen).codec, r)

    cdef int reject_stranger(self, Reader* r, int64_t start, uint64_t number) except -1:
        known = show(list(self.by_id.items))
        return reject(r, start, f"{arrived(&self.number, number)} is not one of the ids {known}")
