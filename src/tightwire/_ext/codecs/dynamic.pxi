# Values with no schema: a tag, then what that tag calls for. See docs/wire-format-packages.md.
# The usual scalars are in fast/tags.h.

cdef str DYNAMIC_TYPES = "exactly None, bool, int, float, str, bytes, list, tuple or dict"
cdef str DYNAMIC_KEYS = "a key must be a scalar (an int of up to 64 bits) or a tuple of keys"


cdef extern from *:
    # Macros, because a compiler leaves functions this large out of line.
    """
    #define put_scalar(w, strings, value) tw_write_scalar( \\
        (w)->out.data, &(w)->out.pos, (w)->out.room, (w)->msb, &(strings)->table, value)
    #define get_scalar(r, strings) tw_read_scalar( \\
        (r)->data, (r)->size, &(r)->pos, (r)->end, (r)->msb, strings)
    """
    bint put_scalar(Writer*, WrittenStrings*, PyObject* value)
    PyObject* get_scalar(Reader*, PyObject* strings) except? NULL


cdef inline int put_tagged_size(Writer* w, int tag, uint64_t size) except -1:
    if unlikely(size >= TW_SHORT_SIZES):
        put_word(w, tag, TW_TAG_BITS)
        return put_meta_size(w, size)
    reserve(w, TW_WORD_BITS)
    w.out.pos = tw_write_sized(w.out.data, w.out.pos, tag, size, w.msb)
    return 0


cdef int put_large_int(Writer* w, object number, bint is_key) except -1:
    if is_key and not fits_64_bits(number):
        return refuse(w, DYNAMIC_KEYS)
    magnitude = ~number if number < 0 else number
    cdef bytes data = magnitude.to_bytes((magnitude.bit_length() + 7) >> 3, "little")
    put_tagged_size(w, TW_TAG_NEGATIVE if number < 0 else TW_TAG_POSITIVE, len(data))
    return put_bytes(w, bytes_data(data), len(data))


cdef bint fits_64_bits(object number) except -1:
    return number.bit_length() <= 64 if number >= 0 else (~number).bit_length() <= 63


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(2)
cdef class Seen:
    """What reading one value has come across so far."""

    cdef list strings  # by number
    cdef dict long_strings

    def __cinit__(self):
        self.strings = []

    cdef object add_string(self, object text):
        """Gives `text` the next number, and returns the object to use for it."""
        # Equal long strings become one object. Otherwise keys made of references to two copies
        # would cost a whole comparison for every few bits.
        if PyUnicode_GET_LENGTH(text) > TW_SHORT_TEXT:
            if self.long_strings is None:
                self.long_strings = {}
            text = self.long_strings.setdefault(text, text)
        self.strings.append(text)
        return text


@cython.final
@cython.internal
cdef class DynamicCodec(Codec):
    cdef Length size
    cdef TextCodec text
    cdef bint strict

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.strict = form.strict
        size = forms.Length(forms.Storage("metasize", 0, 2**64 - 1, strict=form.strict))
        self.size, self.text = Length(size), TextCodec()
        text = forms.Text("text", size, forms.unsigned(8), 1, 4, "utf-8")
        return self.text.prepare(text, compiler)

    cdef int encode(self, Writer* w, object value) except -1:
        cdef WrittenStrings strings
        start_strings(&strings)
        try:
            return self.put_value(w, &strings, value, False)
        finally:
            release_strings(&strings)

    cdef int put_value(
        self, Writer* w, WrittenStrings* strings, object value, bint is_key
    ) except -1:
        if type(value) is str:
            return self.put_text(w, strings, value)
        if type(value) is dict:
            return self.put_dict(w, strings, <dict>held(value))
        if type(value) is list or type(value) is tuple:
            return self.put_items(w, strings, held(value), is_key)
        if type(value) is bytes:
            put_tagged_size(w, TW_TAG_BYTES, PyBytes_GET_SIZE(value))
            return put_bytes(w, bytes_data(value), PyBytes_GET_SIZE(value))
        reserve(w, TW_SCALAR_BITS)
        if put_scalar(w, strings, <PyObject*>value):
            return 0
        if type(value) is int:
            return put_large_int(w, value, is_key)
        return refuse_type(w, value, DYNAMIC_TYPES)

    cdef inline int put_text(self, Writer* w, WrittenStrings* strings, object text) except -1:
        cdef const tw_string_slot* slot = tw_find_string(&strings.table, <PyObject*>text)
        if slot.text != NULL:
            return put_tagged_size(w, TW_TAG_REFERENCE, slot.number)
        add_string(strings, text, w.msb)
        if likely(PyUnicode_IS_COMPACT_ASCII(text)):
            put_tagged_size(w, TW_TAG_TEXT, PyUnicode_GET_LENGTH(text))
            return put_bytes(w, <const uint8_t*>PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text))
        put_word(w, TW_TAG_TEXT, TW_TAG_BITS)
        return self.text.transcode(w, text)

    cdef int put_items(
        self, Writer* w, WrittenStrings* strings, object items, bint is_key
    ) except -1:
        cdef Py_ssize_t i, count = Py_SIZE(items)
        put_tagged_size(w, TW_TAG_LIST if type(items) is list else TW_TAG_TUPLE, count)
        cdef Step* step = enter_writing(w, IN_ITEMS)
        for i in range(count):
            if put_scalar(w, strings, PySequence_Fast_ITEMS(items)[i]):
                continue
            step.index, item = i, <object>PySequence_Fast_ITEMS(items)[i]
            self.put_value(w, strings, item, is_key)
            # No user's code is called, but the collector may run a finalizer.
            if unlikely(Py_SIZE(items) != count):
                w.trail.depth -= 1
                return refuse(w, "the list changed size while it was being encoded")
        w.trail.depth -= 1
        return 0

    cdef int put_dict(self, Writer* w, WrittenStrings* strings, dict items) except -1:
        cdef Py_ssize_t at = 0, left = len(items)
        cdef PyObject* key
        cdef PyObject* value
        cdef bint key_written
        put_tagged_size(w, TW_TAG_DICT, left)
        cdef Step* step = enter_writing(w, AT_KEY)
        while left and PyDict_Next(items, &at, &key, &value):
            left -= 1
            key_written = put_scalar(w, strings, key)
            if likely(key_written) and put_scalar(w, strings, value):
                continue
            step.label, held_key, held_value = key, <object>key, <object>value
            if not key_written:
                self.put_value(w, strings, held_key, True)
            self.put_value(w, strings, held_value, False)
        w.trail.depth -= 1
        if unlikely(left):
            return refuse(w, "the dict changed size while it was being encoded")
        return 0

    cdef object decode(self, Reader* r):
        cdef Seen seen = Seen.__new__(Seen)
        cdef PyObject* scalar = get_scalar(r, <PyObject*>seen.strings)
        return steal(scalar) if scalar else self.get_other(r, seen, False)

    cdef object get_other(self, Reader* r, Seen seen, bint is_key):
        """Reads what `get_scalar` declined."""
        cdef int64_t start = r.pos
        require(r, TW_TAG_BITS)
        cdef int tag = take_word(r, TW_TAG_BITS)
        if tw_payload_bits(tag):  # it would have been read, had it been whole
            run_short(r, start, tw_payload_bits(tag), "the number")
        if tag == TW_TAG_REFERENCE:
            return self.get_reference(r, seen.strings)
        if tag == TW_TAG_TEXT:
            return seen.add_string(self.text.decode(r))
        if tag == TW_TAG_BYTES:
            return take_bytes(r, self.get_count(r, 8))
        if tag == TW_TAG_POSITIVE or tag == TW_TAG_NEGATIVE:
            return self.get_int(r, tag == TW_TAG_NEGATIVE, is_key)
        if tag == TW_TAG_TUPLE:
            return tuple(self.get_items(r, seen, is_key))
        if is_key:
            reject(r, start, DYNAMIC_KEYS)
        if tag == TW_TAG_LIST:
            return self.get_items(r, seen, False)
        return self.get_dict(r, seen)

    cdef inline int64_t get_count(self, Reader* r, int item_bits) except -1:
        """A count of items that what is left could hold."""
        cdef uint64_t count, word = tw_peek(r.data, r.size, r.pos, TW_WORD_BITS, r.msb)
        cdef int bits = tw_parse_meta_size(word, TW_WORD_BITS, r.msb, &count)
        if unlikely(not bits or bits + <int64_t>count * item_bits > r.end - r.pos):
            return self.size.read(r, item_bits, False)
        r.pos += bits
        return count

    cdef object get_reference(self, Reader* r, list strings):
        cdef int64_t start = r.pos - TW_TAG_BITS
        cdef uint64_t number
        get_meta_size(r, self.strict, &number)
        if number >= <uint64_t>len(strings):
            reject(r, start, f"it refers to string {number}, but only {len(strings)} came before")
        return strings[number]

    cdef object get_int(self, Reader* r, bint negative, bint is_key):
        cdef int64_t start = r.pos - TW_TAG_BITS, count = self.get_count(r, 8)
        magnitude = int.from_bytes(take_bytes(r, count), "little")
        number = ~magnitude if negative else magnitude
        if is_key and not fits_64_bits(number):
            reject(r, start, DYNAMIC_KEYS)
        return number

    cdef list get_items(self, Reader* r, Seen seen, bint is_key):
        cdef Py_ssize_t i, count = self.get_count(r, TW_TAG_BITS)
        cdef Step* step = enter_reading(r, IN_ITEMS)
        cdef PyObject* scalar
        cdef list items
        if unlikely(r.resuming):
            items, seen = resume(r, step)
        else:
            items = tw_new_list(min(count, TW_MOST_PREALLOCATED))
        if unlikely(r.checkpoint != NULL):
            holder = items, seen
            step.holder = <PyObject*>holder
        for i in range(step.index, count):
            step.index, step.start = i, r.pos
            scalar = get_scalar(r, <PyObject*>seen.strings)
            item = steal(scalar) if scalar else self.get_other(r, seen, is_key)
            tw_add_item(items, item)
        r.trail.depth -= 1
        return items

    cdef dict get_dict(self, Reader* r, Seen seen):
        cdef int64_t count = self.get_count(r, 2 * TW_TAG_BITS)
        cdef Step* step = enter_reading(r, IN_ITEMS)
        cdef PyObject* scalar
        cdef DictBuilder builder
        if unlikely(r.resuming):
            builder, seen = resume(r, step)
        else:
            builder = start_dict(count)
        if unlikely(r.checkpoint != NULL):
            holder = builder, seen
            step.holder = <PyObject*>holder
        while step.index < count:
            if unlikely(step.kind == AT_KEY):
                key = <object>step.label  # resumed between a key and its value
            else:
                step.start = builder.key_start = r.pos
                scalar = get_scalar(r, <PyObject*>seen.strings)
                key = steal(scalar) if scalar else self.get_other(r, seen, True)
                step.kind, step.label = AT_KEY, <PyObject*>key
            step.start = r.pos
            scalar = get_scalar(r, <PyObject*>seen.strings)
            value = steal(scalar) if scalar else self.get_other(r, seen, False)
            builder.add(r, builder.key_start, key, value)
            step.kind = IN_ITEMS
            step.index += 1
        r.trail.depth -= 1
        return builder.items


CODECS.update(any=DynamicCodec)
