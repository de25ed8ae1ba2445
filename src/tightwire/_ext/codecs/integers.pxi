# Ints and bools.

@cython.internal
cdef class IntCodec(NumberCodec):
    cdef object lo, hi
    cdef bint clamp

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.lo, self.hi, self.clamp = form.storage.lo, form.storage.hi, form.clamp
        self.store_as(form.storage, TW_INT)
        if 0 <= self.lo - TW_LOWEST_SHARED_INT <= self.hi - TW_LOWEST_SHARED_INT < TW_SHARED_INTS:
            self.quick.by_number = tw_shared_ints + <int>(self.lo - TW_LOWEST_SHARED_INT)
            self.quick.numbered = self.hi - self.lo + 1
        # What seven bytes of a varint hold, in either form.
        lo, hi = max(self.lo, -0x1_0000_0000_0000), min(self.hi, 0xffff_ffff_ffff)
        if self.number.storage in (LEB128, ZIGZAG) and lo <= hi:
            self.quick.wide, self.quick.is_signed = TW_VARINT, self.number.signed
            self.quick.lo, self.quick.span = lo, hi - lo
        return 0

    cdef int to_number(self, Writer* w, object value, uint64_t* number) except -1:
        if tw_long_int(value, self.number.signed, number) and allows(&self.number, number[0]):
            return 0
        return self.convert(w, value, number)

    cdef int convert(self, Writer* w, object value, uint64_t* number) except -1:
        whole = index_or_none(value)
        if whole is None:
            return refuse_type(w, value, "an int")
        if not self.lo <= whole <= self.hi:
            if not self.clamp:
                return refuse(w, f"{show(whole)} is outside {self.lo}..{self.hi}")
            whole = self.lo if whole < self.lo else self.hi
        number[0] = PyLong_AsUnsignedLongLongMask(whole)
        return 0

    cdef object from_number(self, Reader* r, int64_t start, uint64_t number):
        if unlikely(not allows(&self.number, number)):
            reject_range(r, start, &self.number, number)
        return as_int(&self.number, number)


cdef PyObject* FALSE_AND_TRUE[2]
FALSE_AND_TRUE[0] = <PyObject*><object>False
FALSE_AND_TRUE[1] = <PyObject*><object>True


@cython.final
@cython.internal
cdef class BoolCodec(NumberCodec):
    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.quick.by_number = FALSE_AND_TRUE
        self.quick.numbered = 2
        self.store_as(form.storage, TW_BOOL)
        # Where the table starts, even if the storage is signed.
        self.quick.lo, self.quick.first_code, self.quick.span = 0, 0, 1
        return 0

    cdef int to_number(self, Writer* w, object value, uint64_t* number) except -1:
        if type(value) is not bool and not is_numpy_bool(value):
            return refuse_type(w, value, "a bool")
        number[0] = 1 if value else 0
        return 0

    cdef object from_number(self, Reader* r, int64_t start, uint64_t number):
        if not allows(&self.number, number):
            reject(r, start, f"{arrived(&self.number, number)} is not a bool, which is 0 or 1")
        return number != 0


CODECS.update(integer=IntCodec, bool=BoolCodec)
