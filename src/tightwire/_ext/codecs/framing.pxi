# Wrappers that place a value: behind its size, on a byte boundary, or in the other bit order.

@cython.final
@cython.internal
cdef class SizedCodec(Codec):
    cdef Number size
    cdef Codec inner
    cdef bint strict

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.size, self.strict = number_from(form.size), form.strict
        self.inner = compiler.codec(form.inner)
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        # The size's own width depends on the size, so the contents are written aside first.
        cdef uint8_t small[256]
        cdef Buffer contents, outer = w.out
        cdef int64_t count
        start_buffer(&w.out, small, sizeof(small))
        try:
            try:
                self.inner.encode(w, value)
            finally:
                contents, w.out = w.out, outer
            count = (contents.pos + 7) >> 3
            if not allows(&self.size, count):
                rule = f"its size holds {describe_range(&self.size)}"
                refuse(w, f"it takes {count} bytes, but {rule}")
            put_number(w, &self.size, count)
            return put_bytes(w, contents.data, count)
        finally:
            release(contents.heap)

    cdef object decode(self, Reader* r):
        cdef int64_t start = r.pos
        cdef uint64_t count
        get_number(r, &self.size, &count)
        if unlikely(not allows(&self.size, count)):
            size = arrived(&self.size, count)
            reject(r, start, f"a size of {size} is outside {describe_range(&self.size)}")
        if unlikely(count > <uint64_t>((r.end - r.pos) >> 3)):
            reason = f"its size is {count} bytes, with {(r.end - r.pos) >> 3} left"
            truncate(r, start, r.pos + 8 * <int64_t>min(count, <uint64_t>MOST_COUNTED), reason)
        return self.decode_contents(r, <int64_t>count)

    cdef object decode_contents(self, Reader* r, int64_t count):
        cdef const uint8_t* data = r.data
        cdef PyObject* owner = r.owner
        cdef int64_t size = r.size, end = r.end, base = r.base, after = r.pos + 8 * count
        cdef bint sized = r.sized
        if r.pos & 7:
            # The contents' own byte boundaries count from their start.
            r.base += r.pos
            aligned = take_bytes(r, count)
            r.data, r.owner, r.size, r.pos = bytes_data(aligned), <PyObject*>aligned, count, 0
        r.end, r.sized = r.pos + 8 * count, True
        value = self.inner.decode(r)
        skip_padding(r, self.strict)
        if self.strict and r.pos != r.end:
            reject_leftover(r)
        r.data, r.owner, r.size, r.sized = data, owner, size, sized
        r.pos, r.end, r.base = after, end, base
        return value


@cython.final
@cython.internal
cdef class AlignedCodec(Codec):
    cdef Codec inner
    cdef bint strict

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.inner, self.strict = compiler.codec(form.inner), form.strict
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        put_padding(w)
        return encode_item(self.inner, w, value)

    cdef object decode(self, Reader* r):
        require(r, -r.pos & 7)
        skip_padding(r, self.strict)
        return decode_item(self.inner, r)


cdef str describe_reordering(int64_t pos):
    return f"the bit order cannot change {pos & 7} bits into a byte"


cdef inline int set_writing_order(Writer* w, bint msb) except -1:
    if unlikely(w.msb != msb and w.out.pos & 7):
        return refuse(w, describe_reordering(w.out.pos))
    w.msb = msb
    return 0


cdef inline int set_reading_order(Reader* r, bint msb) except -1:
    if unlikely(r.msb != msb and r.pos & 7):
        return reject(r, r.pos, describe_reordering(r.pos))
    r.msb = msb
    return 0


@cython.final
@cython.internal
cdef class ReorderedCodec(Codec):
    cdef Codec inner
    cdef bint msb

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.msb = compiler.msb = form.msb_first
        self.inner = compiler.codec(form.inner)
        compiler.msb = not self.msb
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        set_writing_order(w, self.msb)
        self.inner.encode(w, value)
        return set_writing_order(w, not self.msb)

    cdef object decode(self, Reader* r):
        set_reading_order(r, self.msb)
        value = self.inner.decode(r)
        set_reading_order(r, not self.msb)
        return value


CODECS.update(sized=SizedCodec, aligned=AlignedCodec, reordered=ReorderedCodec)
