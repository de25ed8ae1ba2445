# IEEE 754 floats of 16, 32 and 64 bits, and the x87's 80.

# Halfway from the largest finite value to the next power of two: from here on, rounding overflows.
cdef double F16_OVERFLOW = 65520.0
cdef double F32_OVERFLOW = ldexp(2 - ldexp(1, -24), 127)


cdef float single_from(double bound) noexcept:
    """The lowest 32-bit float, other than minus infinity, that is not below `bound`."""
    cdef float single = <float>max(-FLT_MAX, min(bound, FLT_MAX))
    return single if single >= bound else nextafterf(single, INFINITY)


@cython.internal
cdef class FloatCodec(Codec):
    cdef int bits
    cdef bint swapped, big_endian, low_word_first, bounded, clamp
    cdef double lo, hi

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.bits, self.clamp = form.storage.bits, form.clamp
        self.big_endian, self.low_word_first = form.big_endian, form.low_word_first
        self.swapped = form.storage.swapped
        self.bounded = form.bounds is not None
        self.lo, self.hi = -INFINITY, INFINITY
        if self.bounded:
            self.lo, self.hi = form.bounds
        if self.bits == 32 and not self.swapped:
            self.quick.kind, self.quick.bits = TW_F32, 32
            self.quick.mask = self.quick.span = tw_mask(32)
            self.quick.least, self.quick.most = single_from(self.lo), -single_from(-self.hi)
        elif self.bits == 64 and not self.swapped and not self.low_word_first:
            self.quick.wide, self.quick.least, self.quick.most = TW_F64, self.lo, self.hi
        return 0

    cdef inline bint within_bounds(self, double value) noexcept:
        return not self.bounded or self.lo <= value <= self.hi

    cdef str describe_outside(self, double value):
        return f"{value!r} is outside {describe_bounds(self.lo, self.hi)}"

    cdef inline int to_checked(self, Writer* w, object value, double* real) except -1:
        to_double(w, value, real)
        if likely(self.within_bounds(real[0])):
            return 0
        if not self.clamp or isnan(real[0]):
            return refuse(w, self.describe_outside(real[0]))
        real[0] = self.lo if real[0] < self.lo else self.hi
        return 0

    cdef inline object from_checked(self, Reader* r, int64_t start, double real):
        if unlikely(not self.within_bounds(real)):
            reject(r, start, self.describe_outside(real))
        return tw_new_float(real)

    cdef int to_pattern(self, Writer* w, object value, uint64_t* pattern) except -1:
        """Checks a value and gives its bits, for a float of up to 64."""
        cdef double real
        self.to_checked(w, value, &real)
        if self.bits == 64:
            memcpy(pattern, &real, 8)
            return 0
        return self.narrow(w, real, pattern)

    cdef int narrow(self, Writer* w, double real, uint64_t* pattern) except -1:
        cdef float single
        if isfinite(real) and fabs(real) >= (F32_OVERFLOW if self.bits == 32 else F16_OVERFLOW):
            return refuse(w, f"{real!r} is too large for a {self.bits}-bit float")
        pattern[0] = 0
        if self.bits == 32:
            single = <float>real
            memcpy(pattern, &single, 4)
        else:
            PyFloat_Pack2(real, <char*>pattern, True)
        if not self.within_bounds(self.widen(pattern[0])):
            narrowed = self.describe_outside(self.widen(pattern[0]))
            return refuse(w, f"{real!r} does not survive narrowing to {self.bits} bits: {narrowed}")
        return 0

    cdef inline double widen(self, uint64_t pattern) except? -1:
        cdef double real
        cdef float single
        if self.bits == 64:
            memcpy(&real, &pattern, 8)
            return real
        if self.bits == 32:
            memcpy(&single, &pattern, 4)
            return single
        return PyFloat_Unpack2(<char*>&pattern, True)

    cdef object from_pattern(self, Reader* r, int64_t start, uint64_t pattern):
        return self.from_checked(r, start, self.widen(pattern))

    cdef inline uint64_t reorder(self, uint64_t pattern) noexcept:
        """Between a float's bits and the wire's, either way."""
        if unlikely(self.low_word_first and self.big_endian):
            pattern = pattern << 32 | pattern >> 32
        return tw_swap(pattern, self.bits) if self.swapped else pattern

    cdef int encode(self, Writer* w, object value) except -1:
        cdef uint64_t pattern
        self.to_pattern(w, value, &pattern)
        return put_bits(w, self.reorder(pattern), self.bits)

    cdef object decode(self, Reader* r):
        cdef int64_t start = r.pos
        require(r, self.bits)
        return self.from_pattern(r, start, self.reorder(take_bits(r, self.bits)))


cdef enum:
    F80_BIAS = 16383
    F80_TOP_EXPONENT = 0x7fff

cdef uint64_t F80_INTEGER_BIT = (<uint64_t>1) << 63


@cython.final
@cython.internal
cdef class ExtendedCodec(FloatCodec):
    """A 64-bit significand with its leading bit written out, then the exponent and sign."""

    cdef bytes reorder_bytes(self, bytes data):
        """Between little-endian and the wire's order, either way."""
        if not self.big_endian:
            return data
        return data[3::-1] + data[7:3:-1] + data[:7:-1] if self.low_word_first else data[::-1]

    cdef int encode(self, Writer* w, object value) except -1:
        cdef uint8_t little[16]
        cdef uint64_t significand = 0
        cdef int exponent = 0
        cdef double real
        self.to_checked(w, value, &real)
        if not isfinite(real):
            exponent = F80_TOP_EXPONENT
            significand = F80_INTEGER_BIT | (F80_INTEGER_BIT >> 1 if isnan(real) else 0)
        elif real != 0:
            significand = <uint64_t>ldexp(frexp(fabs(real), &exponent), 53) << 11
            exponent += F80_BIAS - 1
        tw_store(little, significand)
        tw_store(little + 8, exponent | (0x8000 if signbit(real) else 0))
        data = self.reorder_bytes(little[:10])
        return put_bytes(w, bytes_data(data), 10)

    cdef object decode(self, Reader* r):
        cdef int64_t start = r.pos
        cdef double real = 0
        require(r, 80)
        data = self.reorder_bytes(take_bytes(r, 10))
        cdef uint64_t significand = tw_load(bytes_data(data))
        cdef int exponent = (data[9] << 8 | data[8]) & F80_TOP_EXPONENT
        if exponent == F80_TOP_EXPONENT:
            real = NAN if significand << 1 else INFINITY
        else:
            # Python's integers round once, to nearest even; a C conversion and ldexp round twice.
            shift = <object>max(exponent - F80_BIAS - 63, -1200)
            try:
                real = float(<object>significand << shift) if shift >= 0 else (
                    <object>significand / (1 << -shift)
                )
            except OverflowError:
                reject(r, start, "the 80-bit float is too large for a Python float")
        return self.from_checked(r, start, -real if data[9] & 0x80 else real)


CODECS.update(float=FloatCodec, extended=ExtendedCodec)
