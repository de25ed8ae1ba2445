# Enums, literals and flags: values that are looked up, by address one way and by number the other.

cdef enum:
    MOST_TABLED = 4096


@cython.internal
cdef class MemberCodec(NumberCodec):
    # Owns what the tables in `quick` point to.
    cdef list tabled

    cdef int make_tables(self, object storage, object count) except -1:
        cdef int bucket_bits = tw_bit_length(min(count, MOST_TABLED)) + 1
        self.store_as(storage, TW_MEMBER)
        self.tabled = []
        self.quick.last_bucket = (1 << bucket_bits) - 1
        self.quick.by_address = <tw_member*>allocate(1 << bucket_bits, sizeof(tw_member))
        self.quick.numbered = min(storage.hi - storage.lo + 1, MOST_TABLED)
        self.quick.by_number = <PyObject**>allocate(self.quick.numbered, sizeof(PyObject*))
        return 0

    def __dealloc__(self):
        PyMem_Free(self.quick.by_address)
        PyMem_Free(self.quick.by_number)

    cdef int remember(self, object member, uint64_t number) except -1:
        cdef tw_member* entry
        cdef uint64_t index = number - self.number.lo
        with cython.critical_section(self):
            if 2 * len(self.tabled) < self.quick.last_bucket:
                entry = tw_find_member(&self.quick, member)
                if entry.member == NULL:
                    self.tabled.append(member)
                    entry.number = <int64_t>number
                    tw_publish(&entry.member, <void*>member)
                    if index < self.quick.numbered:
                        tw_publish(&self.quick.by_number[index], <void*>member)
        return 0

    cdef int look_up(self, Writer* w, object value, uint64_t* number) except -1:
        raise NotImplementedError

    cdef object make(self, Reader* r, int64_t start, uint64_t number):
        raise NotImplementedError

    cdef int to_number(self, Writer* w, object value, uint64_t* number) except -1:
        cdef tw_member* entry = tw_find_member(&self.quick, value)
        if tw_published(&entry.member) != <void*>value:
            return self.look_up(w, value, number)
        number[0] = <uint64_t>entry.number
        return 0

    cdef object from_number(self, Reader* r, int64_t start, uint64_t number):
        cdef uint64_t index = number - self.number.lo
        if index < self.quick.numbered and tw_published(&self.quick.by_number[index]) != NULL:
            return <object>self.quick.by_number[index]
        return self.make(r, start, number)


cdef object choice_key(object value):
    """Equal only for values that may stand for each other: True is not 1, and 1.0 is neither."""
    if type(value) is bool or is_numpy_bool(value):
        return bool, bool(value)
    if value is None or isinstance(value, (str, bytes)):
        return value
    whole = index_or_none(value)
    return (Enum, id(value)) if whole is None else whole


@cython.final
@cython.internal
cdef class ChoiceCodec(MemberCodec):
    cdef dict numbers, values
    cdef object cls
    cdef bint open

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.cls, self.open = form.cls, form.open
        self.values = form.members
        self.numbers = {choice_key(value): number for number, value in self.values.items()}
        self.make_tables(form.storage, len(self.values))
        for number, value in self.values.items():
            self.remember(value, PyLong_AsUnsignedLongLongMask(number))
        return 0

    cdef str describe(self):
        if self.cls is not None and len(self.values) == len(self.cls):
            return f"a member of {self.cls.__name__}"
        return f"one of {show(list(self.values.values()))}"

    cdef int look_up(self, Writer* w, object value, uint64_t* number) except -1:
        found = key = choice_key(value)
        if self.cls is not None and isinstance(value, Enum) and type(value) is not self.cls:
            found = None
        elif not (self.open and type(key) is int):
            found = self.numbers.get(key)
        elif not 0 <= key - as_int(&self.number, self.number.lo) <= self.number.span:
            return refuse(w, f"{show(key)} is outside {describe_range(&self.number)}")
        if found is None:
            return refuse(w, f"{show(value)} is not {self.describe()}")
        number[0] = PyLong_AsUnsignedLongLongMask(found)
        return 0

    cdef object make(self, Reader* r, int64_t start, uint64_t number):
        whole = arrived(&self.number, number)
        if whole in self.values:
            return self.values[whole]
        if not self.open:
            reject(r, start, f"{whole} does not stand for {self.describe()}")
        if not allows(&self.number, number):
            reject_range(r, start, &self.number, number)
        return whole


@cython.final
@cython.internal
cdef class FlagsCodec(MemberCodec):
    cdef object cls, mask
    # Enum keeps every combination for ever, and a stranger could send millions. So those that
    # were made here are listed, and dropped again when nothing else holds them.
    cdef list made
    cdef Py_ssize_t sweep_at

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.cls, self.mask = form.cls, form.mask
        self.made, self.sweep_at = [], MOST_TABLED
        return self.make_tables(form.storage, form.mask + 1)

    cdef str describe_stray(self, object whole):
        return f"{whole:#x} has the bits {whole & ~self.mask:#x}, which {self.cls.__name__} lacks"

    cdef int look_up(self, Writer* w, object value, uint64_t* number) except -1:
        if type(value) is self.cls:
            whole = value._value_
        elif issubclass(self.cls, int) and not isinstance(value, Enum):
            whole = index_or_none(value)
        else:
            whole = None
        if whole is None:
            return refuse_type(w, value, self.cls.__name__)
        if whole & ~self.mask:
            return refuse(w, self.describe_stray(whole))
        number[0] = whole
        # Enum keeps one object for each combination, so its address will come again.
        return self.remember(value, number[0]) if type(value) is self.cls else 0

    cdef object make(self, Reader* r, int64_t start, uint64_t number):
        whole = arrived(&self.number, number)
        if whole & ~self.mask:
            reject(r, start, self.describe_stray(whole))
        cdef bint is_new = whole not in self.cls._value2member_map_
        value = call_for_reading(r, start, self.cls, whole)
        self.remember(value, number)
        if is_new:
            with cython.critical_section(self):
                self.made.append((whole, value))
                if len(self.made) >= self.sweep_at:
                    self.drop_unused()
        return value

    cdef int drop_unused(self) except -1:
        cdef dict known = self.cls._value2member_map_
        made, self.made = self.made, []
        for whole, value in made:
            # `made`, `known` and `value` hold one each. Another thread may take one meanwhile.
            if known.get(whole) is value and Py_REFCNT(<PyObject*>value) <= 3:
                known.pop(whole, None)
            if Py_REFCNT(<PyObject*>value) > 2 and known.setdefault(whole, value) is value:
                self.made.append((whole, value))
        self.sweep_at = MOST_TABLED + 2 * len(self.made)
        return 0


CODECS.update(enum=ChoiceCodec, flags=FlagsCodec)
