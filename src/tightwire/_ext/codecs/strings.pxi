# Bytes and text.

@cython.internal
cdef class BytesCodec(Codec):
    cdef Length length
    # The bytes in a code unit, and in what the length counts.
    cdef int unit, counted
    cdef bint big_endian_units

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.length = Length(form.length)
        self.unit = self.counted = 1
        self.offer_fast_path(TW_BYTES)
        return 0

    cdef void offer_fast_path(self, int kind) noexcept:
        if self.length.has_quick_prefix():
            self.quick.wide = kind
            self.quick.bits, self.quick.span = self.length.prefix.bits, self.length.prefix.span
            self.quick.shortest, self.quick.longest = self.length.least, self.length.most

    cdef int encode(self, Writer* w, object value) except -1:
        if type(value) is not bytes:
            if not isinstance(value, (bytes, bytearray, memoryview)):
                return refuse_type(w, value, "bytes")
            value = PyBytes_FromObject(value)
        self.length.check_value(w, value, PyBytes_GET_SIZE(value))
        return self.put_contents(w, value, bytes_data(value), PyBytes_GET_SIZE(value))

    cdef object decode(self, Reader* r):
        cdef int64_t start = r.pos, size = self.find_size(r)
        self.length.check_arrived(r, start, size)
        data = take_bytes(r, size)
        self.skip_terminator(r)
        return data

    cdef inline int put_contents(
        self, Writer* w, object value, const uint8_t* data, int64_t size
    ) except -1:
        if unlikely(self.length.extent == TERMINATED):
            return self.put_terminated(w, value, data, size)
        self.length.write(w, value, size if self.counted == 1 else size // self.counted)
        put_bytes(w, data, size)
        self.length.close(w)
        return 0

    cdef int put_terminated(
        self, Writer* w, object value, const uint8_t* data, int64_t size
    ) except -1:
        cdef uint8_t unit[8]
        if self.find_unit(data, size, 0, self.length.terminator) >= 0:
            return refuse(w, f"{show(value)} holds the byte {self.length.terminator} that ends it")
        tw_store(unit, self.unit_pattern(self.length.terminator))
        put_bytes(w, data, size)
        return put_bytes(w, unit, self.unit)

    cdef inline uint64_t unit_pattern(self, uint8_t byte) noexcept:
        return (<uint64_t>byte) << (8 * (self.unit - 1) if self.big_endian_units else 0)

    cdef int64_t find_unit(
        self, const uint8_t* data, int64_t size, int64_t pos, uint8_t byte, bint msb=False
    ) noexcept:
        """The count of bytes from bit `pos` to the first code unit worth `byte`, or -1."""
        cdef const uint8_t* found
        cdef int64_t at = pos
        cdef int bits = 8 * self.unit
        cdef uint64_t wanted = self.unit_pattern(byte)
        if self.unit == 1 and pos & 7 == 0:
            found = <const uint8_t*>memchr(data + (pos >> 3), byte, size - (pos >> 3))
            return -1 if found == NULL else found - data - (pos >> 3)
        if msb:
            wanted = tw_swap(wanted, bits)
        while at + bits <= 8 * size:
            if tw_peek(data, size, at, bits, msb) == wanted:
                return (at - pos) >> 3
            at += bits
        return -1

    cdef inline int64_t find_size(self, Reader* r) except -1:
        """Moves to the contents and gives their size in bytes, all of which are there."""
        if unlikely(self.length.extent == TERMINATED):
            return self.find_terminator(r)
        return self.length.read(r, 8 * self.counted, False) * self.counted

    cdef int64_t find_terminator(self, Reader* r) except -1:
        cdef int64_t size, skipped = 0, left = (r.end - r.pos) >> 3
        cdef Checkpoint checkpoint = None
        if r.checkpoint != NULL and not r.sized:
            checkpoint = <Checkpoint>r.checkpoint
            skipped = checkpoint.scanned if checkpoint.scan_start == r.pos else 0
        size = self.find_unit(
            r.data, (r.end + 7) >> 3, r.pos + 8 * skipped, self.length.terminator, r.msb
        )
        if size >= 0 and skipped + size + self.unit <= left:
            return skipped + size
        if left // self.most_bytes_each() > self.length.most:
            reject(r, r.pos, f"it does not end within the MaxLen of {self.length.most}")
        if checkpoint is not None:
            checkpoint.scan_start, checkpoint.scanned = r.pos, left - left % self.unit
        reason = f"the byte {self.length.terminator} that ends it is not among the {left} left"
        return truncate(r, r.pos, r.end + 1, reason)

    cdef int most_bytes_each(self) noexcept:
        return 1

    cdef inline void skip_terminator(self, Reader* r) noexcept:
        if unlikely(self.length.extent == TERMINATED):
            r.pos += 8 * self.unit


cdef str describe_loss(object value):
    """What a reader of plain text would drop, or None."""
    cdef str text = str.__str__(value) if type(value) is not str else <str>value
    if <Py_UCS4>0 in text:
        return f"{show(text)} holds a NUL, at which this format's readers cut text"
    if text and text[0] == 0xfeff:
        return f"{show(text)} starts with U+FEFF, which this format's readers drop"
    return None


@cython.final
@cython.internal
cdef class TextCodec(BytesCodec):
    cdef str encoding
    cdef bint utf8, modified, extends_ascii, strict, plain, minds_nul
    cdef int most_bytes

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.length = Length(form.length)
        self.encoding, self.strict = form.encoding, form.strict
        self.unit, self.counted = form.unit_bits >> 3, form.item.bits >> 3
        self.big_endian_units = self.encoding.endswith("-be")
        self.utf8 = self.encoding == "utf-8"
        self.modified = self.encoding == encodings.MODIFIED_UTF8
        self.plain, self.minds_nul = form.plain, form.plain or self.modified
        self.extends_ascii = self.modified or self.encoding in encodings.EXTENDING_ASCII
        self.most_bytes = form.most * self.counted
        if self.utf8 and not self.plain:
            self.offer_fast_path(TW_TEXT)
        return 0

    cdef int most_bytes_each(self) noexcept:
        return self.most_bytes

    cdef int encode(self, Writer* w, object value) except -1:
        cdef const uint8_t* data
        cdef Py_ssize_t size
        if unlikely(not isinstance(value, str)):
            return refuse_type(w, value, "a str")
        size = PyUnicode_GET_LENGTH(value)
        self.length.check_value(w, value, size)
        if likely(self.extends_ascii and PyUnicode_IS_COMPACT_ASCII(value)):
            data = <const uint8_t*>PyUnicode_DATA(value)
            if likely(not self.minds_nul) or memchr(data, 0, size) == NULL:
                return self.put_text(w, value, data, size)
        return self.transcode(w, value)

    cdef inline bint is_utf8(self, const uint8_t* data, int64_t size) noexcept:
        """Java's form differs only in NUL and in the characters above U+FFFF."""
        cdef int64_t i
        for i in range(size if self.modified else 0):
            if data[i] == 0 or data[i] == 0xc0 or data[i] == 0xed or data[i] >= 0xf0:
                return False
        return self.utf8 or self.modified

    cdef int transcode(self, Writer* w, object value) except -1:
        cdef const uint8_t* data = NULL
        cdef Py_ssize_t size = 0
        if self.plain and (loss := describe_loss(value)):
            return refuse(w, loss)
        try:
            if self.utf8 or self.modified:
                data = <const uint8_t*>PyUnicode_AsUTF8AndSize(value, &size)
            if not self.is_utf8(data, size):
                encoded = encodings.encode_text(value, self.encoding)
                data, size = bytes_data(encoded), PyBytes_GET_SIZE(encoded)
        except UnicodeEncodeError as error:
            culprit = ascii(error.object[error.start])
            reason = f"{show(value)} holds {culprit}, which {self.encoding} cannot store"
            raise EncodeError(reason, path_of(&w.trail)) from None
        return self.put_text(w, value, data, size)

    cdef inline int put_text(
        self, Writer* w, object value, const uint8_t* data, int64_t size
    ) except -1:
        if unlikely(self.length.extent == EXACTLY):
            return self.put_padded(w, value, data, size)
        return self.put_contents(w, value, data, size)

    cdef int put_padded(self, Writer* w, object value, const uint8_t* data, int64_t size) except -1:
        cdef int64_t room = self.length.exactly * self.counted
        if size > room:
            return refuse(w, f"{show(value)} takes {size} bytes, but it is Fixed at {room}")
        if self.find_unit(data, size, 0, 0) >= 0:
            return refuse(w, f"{show(value)} holds a NUL, which would read as padding")
        padding = bytes(room - size)
        put_bytes(w, data, size)
        return put_bytes(w, bytes_data(padding), room - size)

    cdef object decode(self, Reader* r):
        cdef uint8_t small[256]
        cdef const uint8_t* data = small
        cdef int64_t start = r.pos, size = self.find_size(r)
        cdef str text
        if r.pos & 7 == 0:
            data = r.data + (r.pos >> 3)
            r.pos += 8 * size
        elif size <= <int64_t>sizeof(small):
            tw_peek_bytes(r.data, r.pos, small, size, r.msb)
            r.pos += 8 * size
        else:
            aligned = take_bytes(r, size)
            data = bytes_data(aligned)
        self.skip_terminator(r)
        if unlikely(self.length.extent == EXACTLY):
            size = self.size_before_padding(r, start, data, size)
        if likely(self.extends_ascii and tw_is_ascii(data, size)):
            text = tw_new_text(data, size)
        else:
            text = self.to_text(r, start, data, size)
        self.length.check_arrived(r, start, PyUnicode_GET_LENGTH(text))
        if unlikely(self.plain) and (loss := describe_loss(text)):
            reject(r, start, loss)
        return text

    cdef str to_text(self, Reader* r, int64_t start, const uint8_t* data, int64_t size):
        try:
            if self.is_utf8(data, size):
                return tw_new_text(data, size)
            return encodings.decode_text(data[:size], self.encoding)
        except UnicodeDecodeError as error:
            culprit = show(error.object[error.start:error.end])
            reason = f"{culprit} is not valid {self.encoding}: {error.reason}"
            raise DecodeError(reason, path_of(&r.trail), r.base + start) from None

    cdef int64_t size_before_padding(
        self, Reader* r, int64_t start, const uint8_t* data, int64_t size
    ) except -1:
        cdef int64_t i, used = self.find_unit(data, size, 0, 0)
        if used < 0:
            return size
        for i in range(used, size if self.strict else 0):
            if data[i]:
                return reject(r, start, f"the padding after {show(data[:used])} is not all NUL")
        return used


@cython.final
@cython.internal
cdef class AlphabetCodec(Codec):
    cdef Length length
    cdef Number index
    cdef str characters
    cdef dict indices

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.length, self.index = Length(form.length), number_from(form.item)
        self.characters = form.encoding
        self.indices = {character: i for i, character in enumerate(form.encoding)}
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        if not isinstance(value, str):
            return refuse_type(w, value, "a str")
        text = str.__str__(value)
        self.length.check_value(w, text, len(text))
        self.length.write(w, text, len(text))
        for character in text:
            if character not in self.indices:
                return refuse(w, f"{show(text)} holds {character!r}, which its Alphabet lacks")
            put_number(w, &self.index, self.indices[character])
        self.length.close(w)
        return 0

    cdef object decode(self, Reader* r):
        cdef int64_t start = r.pos, count = self.length.read(r, self.index.bits, False)
        cdef uint64_t index
        cdef list characters = []
        self.length.check_arrived(r, start, count)
        while len(characters) < count:
            get_number(r, &self.index, &index)
            if not allows(&self.index, index):
                reject(r, start, f"{index} is outside the Alphabet's {describe_range(&self.index)}")
            characters.append(self.characters[index])
        return "".join(characters)


CODECS.update(bytes=BytesCodec, text=TextCodec, alphabet=AlphabetCodec)
