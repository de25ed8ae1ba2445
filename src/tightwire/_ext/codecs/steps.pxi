# Floats stored as whole steps: ranges, angles and rotations.

cdef inline int to_double(Writer* w, object value, double* result) except -1:
    if likely(tw_plain_float(value, result)):
        return 0
    if not isinstance(value, (float, Real)):
        return refuse_type(w, value, "a float")
    try:
        result[0] = value
    except OverflowError:
        return refuse(w, f"{show(value)} is too large for a float")
    if isinf(result[0]) and value != result[0]:
        return refuse(w, f"{show(value)} is too large for a float")
    return 0


cdef str describe_bounds(double lo, double hi):
    return f"{show_number(lo)}..{show_number(hi)}"


@cython.internal
cdef class SteppedCodec(NumberCodec):
    cdef bint clamp

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.clamp = form.clamp
        self.quick.least, self.quick.most = form.bounds
        self.quick.numerator, self.quick.denominator = form.step
        return self.store_steps(form.storage, TW_STEPPED)

    cdef int store_steps(self, object storage, int kind) except -1:
        """Few enough values are each made once, and shared, as ints are."""
        if storage.hi - storage.lo < MOST_TABLED and not TW_THREADED:
            self.quick.by_number = <PyObject**>allocate(storage.hi - storage.lo + 1, sizeof(void*))
            self.quick.numbered = storage.hi - storage.lo + 1
        return self.store_as(storage, kind)

    def __dealloc__(self):
        cdef uint64_t i
        for i in range(self.quick.numbered):
            release(self.quick.by_number[i])
        PyMem_Free(self.quick.by_number)

    cdef int refuse_unsteppable(self, Writer* w, double value) except -1:
        step = show_number(tw_from_steps(&self.quick, 1))
        return refuse(w, f"{value!r} cannot be stored in steps of {step}")

    cdef int to_number(self, Writer* w, object value, uint64_t* number) except -1:
        cdef double real
        cdef int64_t first = <int64_t>self.number.lo, last = first + <int64_t>self.number.span
        to_double(w, value, &real)
        if isnan(real):
            return self.refuse_unsteppable(w, real)
        if not self.quick.least <= real <= self.quick.most:
            if not self.clamp:
                bounds = describe_bounds(self.quick.least, self.quick.most)
                return refuse(w, f"{real!r} is outside {bounds}")
            real = self.quick.least if real < self.quick.least else self.quick.most
        number[0] = <uint64_t>max(first, min(last, tw_steps(&self.quick, real)))
        return 0

    cdef object from_number(self, Reader* r, int64_t start, uint64_t number):
        if unlikely(not allows(&self.number, number)):
            real = arrived(&self.number, number) * self.quick.numerator / self.quick.denominator
            reject(r, start, f"{real!r} is outside {self.describe()}")
        return tw_new_float(tw_from_steps(&self.quick, <int64_t>number))

    cdef str describe(self):
        return describe_bounds(self.quick.least, self.quick.most)


@cython.final
@cython.internal
cdef class AngleCodec(SteppedCodec):
    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.quick.numerator, self.quick.denominator = form.step
        # The fast path wraps by one turn at most.
        self.quick.least = tw_from_steps(&self.quick, -form.storage.hi - 1)
        self.quick.most = tw_from_steps(&self.quick, 2 * form.storage.hi + 1)
        return self.store_steps(form.storage, TW_ANGLE)

    cdef int to_number(self, Writer* w, object value, uint64_t* number) except -1:
        cdef double real, steps, turn = <double>self.number.span + 1
        to_double(w, value, &real)
        steps = tw_whole_steps(real, self.quick.numerator, self.quick.denominator)
        if not isfinite(steps):
            return self.refuse_unsteppable(w, real)
        steps = fmod(steps, turn)
        number[0] = <uint64_t>(steps + turn if steps < 0 else steps)
        return 0

    cdef str describe(self):
        return describe_bounds(0, tw_from_steps(&self.quick, <int64_t>self.number.span))


# Wide enough for a quaternion that has drifted or was rounded, too narrow for one never normalised.
cdef double UNIT_TOLERANCE = 0.01


@cython.final
@cython.internal
cdef class RotationCodec(Codec):
    cdef Number part
    cdef double scale

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.part = number_from(form.storage)
        # No part but the largest can pass 1 / sqrt(2).
        self.scale = <double>form.storage.hi * sqrt(2.0)
        return 0

    cdef int to_numbers(self, Writer* w, object value, int64_t* numbers) except -1:
        """Gives four numbers: the index of the largest part, then the other parts."""
        cdef double parts[4]
        cdef double length = 0
        cdef int64_t steps, most = <int64_t>(self.part.span >> 1)
        cdef int i, largest = 0
        if not isinstance(value, (tuple, list)) or len(value) != 4:
            return refuse_type(w, value, "a tuple (x, y, z, w)")
        for i in range(4):
            to_double(w, value[i], &parts[i])
            length += parts[i] * parts[i]
            if fabs(parts[i]) > fabs(parts[largest]):
                largest = i
        length = sqrt(length)
        if not fabs(length - 1) <= UNIT_TOLERANCE:
            return refuse(w, f"{show(value)} is no rotation: its length is {length!r}, not 1")
        length = copysign(length, parts[largest])
        numbers[0] = largest
        for i in range(3):
            steps = <int64_t>tw_whole_steps(parts[i + (i >= largest)] / length, 1, self.scale)
            numbers[i + 1] = max(-most, min(most, steps))
        return 0

    cdef object from_numbers(self, Reader* r, int64_t start, const int64_t* numbers):
        cdef double parts[4]
        cdef double part, squares = 0
        cdef int i
        for i in range(3):
            if not allows(&self.part, <uint64_t>numbers[i + 1]):
                reject_range(r, start, &self.part, <uint64_t>numbers[i + 1])
            parts[i + (i >= numbers[0])] = part = <double>numbers[i + 1] / self.scale
            squares += part * part
        if squares > 1:
            reject(r, start, f"the squares of a rotation's parts add up to {squares!r}, above 1")
        parts[numbers[0]] = sqrt(1 - squares)
        return parts[0], parts[1], parts[2], parts[3]

    cdef int encode(self, Writer* w, object value) except -1:
        cdef int64_t numbers[4]
        cdef int i
        self.to_numbers(w, value, numbers)
        put_word(w, <uint64_t>numbers[0], 2)
        for i in range(1, 4):
            put_number(w, &self.part, <uint64_t>numbers[i])
        return 0

    cdef object decode(self, Reader* r):
        cdef int64_t numbers[4]
        cdef int64_t start = r.pos
        cdef int i
        require(r, 2 + 3 * self.part.bits)
        numbers[0] = <int64_t>take_word(r, 2)
        for i in range(1, 4):
            get_number(r, &self.part, <uint64_t*>&numbers[i])
        return self.from_numbers(r, start, numbers)


CODECS.update(stepped=SteppedCodec, angle=AngleCodec, rotation=RotationCodec)
