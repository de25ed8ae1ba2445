# The cursor's public methods.

@cython.final
cdef class Packet(Cursor):
    """A run of bits that is written at one position and read at another.

    Writes raise `EncodeError` and reads raise `DecodeError`; a call that fails changes nothing.

        p = tw.Packet()
        p.write_i16(25)
        p.write_uint(10, 4)
        assert (p.read_i16(), p.read_uint(4)) == (25, 10)
    """

    @cython.critical_section
    def __init__(self, data=b"", *, format=NATIVE, max_bytes=None, version=None):
        cdef bytes initial = frozen_bytes(data)
        self.require_unlocked()
        limit = MOST_COUNTED if max_bytes is None else whole_number("max_bytes", max_bytes)
        if len(initial) > limit:
            raise EncodeError(f"the data has {len(initial)} bytes, above max_bytes={limit}")
        self.version = None if version is None else checked_version(version)
        self.primitives = primitives_for(NATIVE if format is None else format)
        self.msb = self.primitives.msb
        self.most_bits = 8 * min(limit, MOST_COUNTED)
        self.cut(0)
        self.make_room(8 * len(initial))
        memcpy(self.data, bytes_data(initial), len(initial))
        self.length = self.writing_at = 8 * len(initial)

    @cython.critical_section
    def __bytes__(self):
        return self.data[:(self.length + 7) >> 3]

    def __getbuffer__(self, Py_buffer* view, int flags):
        # A copy, so that a view neither changes nor stands in the way of a write.
        cdef PyObject* placeholder = <PyObject*>view.obj
        PyObject_GetBuffer(bytes(self), view, flags)
        release(placeholder)

    @cython.critical_section
    def __reduce__(self):
        limit = None if self.most_bits == 8 * MOST_COUNTED else self.most_bits >> 3
        settings = {"format": self.primitives.format, "max_bytes": limit, "version": self.version}
        positions = self.length, self.reading_at, self.writing_at
        return Packet, (), (bytes(self), settings, positions)

    def __setstate__(self, state, /):
        data, settings, (length, read_pos, write_pos) = state
        self.__init__(data, **settings)
        self.truncate(length)
        self.read_pos, self.write_pos = read_pos, write_pos

    @cython.critical_section
    def __len__(self):
        return (self.length + 7) >> 3

    def __repr__(self):
        shown = bytes(self)[:24].hex() + ("..." if len(self) > 24 else "")
        where = f"read_pos={self.read_pos} write_pos={self.write_pos} bit_length={self.bit_length}"
        return f"<Packet {shown or 'empty'} {where}>"

    @property
    @cython.critical_section
    def format(self):
        """The packet's `Format`."""
        return self.primitives.format

    @property
    @cython.critical_section
    def bit_length(self):
        """How many bits the packet holds."""
        return self.length

    @property
    @cython.critical_section
    def bits_left(self):
        """How many bits there are from `read_pos` to the end."""
        self.require_end_known()
        return self.length - self.reading_at

    @property
    @cython.critical_section
    def read_pos(self):
        """The next bit to read. It can be set from 0 to `bit_length`."""
        return self.reading_at

    @read_pos.setter
    @cython.critical_section
    def read_pos(self, position):
        self.reading_at = self.checked_position("read_pos", position)

    @property
    @cython.critical_section
    def write_pos(self):
        """The next bit to write. It can be set from 0 to `bit_length`, to overwrite."""
        return self.writing_at

    @write_pos.setter
    @cython.critical_section
    def write_pos(self, position):
        cdef int64_t checked = self.checked_position("write_pos", position)
        self.require_unlocked()
        self.writing_at = checked

    @cython.critical_section
    def rewind(self):
        """Moves `read_pos` back to the start."""
        self.reading_at = 0

    @cython.critical_section
    def clear(self):
        """Empties the packet, and keeps its memory for reuse."""
        self.cut(0)

    @cython.critical_section
    def truncate(self, bits, /):
        """Keeps the first `bits` bits. A position past them moves to the new end."""
        self.cut(self.checked_position("the new length", bits))

    @cython.critical_section
    def align_write(self):
        """Writes zeros up to a byte boundary."""
        self.put(UINT + (-self.writing_at & 7), 0)

    @cython.critical_section
    def align_read(self):
        """Skips to a byte boundary or the end. In a strict format the bits must be zero."""
        cdef Reader r
        self.start_reading(&r, "")
        skip_padding(&r, self.primitives.strict)
        self.reading_at = r.pos

    @cython.critical_section
    def write(self, value, type=None):
        """Writes a message, or a value of any field type: `p.write([1, 2], list[tw.u8])`."""
        self.write_with(plan_for_value(value, type, self.primitives.format, self.version), value)

    @cython.critical_section
    def read(self, type, /):
        """Reads a value of any field type: `p.read(list[tw.u8])`."""
        return self.read_with(plan_for(type, self.primitives.format, self.version), True)

    @cython.critical_section
    def peek(self, type, /):
        """Returns what `read` would, and leaves `read_pos` where it is."""
        return self.read_with(plan_for(type, self.primitives.format, self.version), False)

    def write_bool(self, value, /):
        """Writes a bool and returns it, for `if p.write_bool(moved):`."""
        self.put(BOOL, value)
        return value

    def read_bool(self):
        """Reads a bool."""
        return self.get(BOOL)

    def write_uint(self, value, bits):
        """Writes an unsigned integer in 0 to 64 bits."""
        self.put(UINT + checked_width(bits, 0), value)

    def read_uint(self, bits):
        """Reads an unsigned integer of 0 to 64 bits."""
        return self.get(UINT + checked_width(bits, 0))

    def write_int(self, value, bits):
        """Writes a signed integer in 1 to 64 bits."""
        self.put(INT + checked_width(bits, 1), value)

    def read_int(self, bits):
        """Reads a signed integer of 1 to 64 bits."""
        return self.get(INT + checked_width(bits, 1))

    def write_raw(self, value, /):
        """Writes bytes with no length."""
        self.put(RAW, value)

    @cython.critical_section
    def read_raw(self, count, /):
        """Reads `count` bytes that have no length before them."""
        cdef Reader r
        cdef int64_t size = min(whole_number("count", count), MOST_COUNTED)
        self.start_reading(&r, "")
        require(&r, 8 * size)
        data = take_bytes(&r, size)
        self.reading_at = r.pos
        return data

    def read_rest(self):
        """Reads every whole byte that is left."""
        return self.get(RAW)

    def write_u8(self, value, /):
        """Writes an unsigned 8-bit integer."""
        self.put(U8, value)

    def read_u8(self):
        """Reads an unsigned 8-bit integer."""
        return self.get(U8)

    def write_u16(self, value, /):
        """Writes an unsigned 16-bit integer."""
        self.put(U16, value)

    def read_u16(self):
        """Reads an unsigned 16-bit integer."""
        return self.get(U16)

    def write_u32(self, value, /):
        """Writes an unsigned 32-bit integer."""
        self.put(U32, value)

    def read_u32(self):
        """Reads an unsigned 32-bit integer."""
        return self.get(U32)

    def write_u64(self, value, /):
        """Writes an unsigned 64-bit integer."""
        self.put(U64, value)

    def read_u64(self):
        """Reads an unsigned 64-bit integer."""
        return self.get(U64)

    def write_i8(self, value, /):
        """Writes a signed 8-bit integer."""
        self.put(I8, value)

    def read_i8(self):
        """Reads a signed 8-bit integer."""
        return self.get(I8)

    def write_i16(self, value, /):
        """Writes a signed 16-bit integer."""
        self.put(I16, value)

    def read_i16(self):
        """Reads a signed 16-bit integer."""
        return self.get(I16)

    def write_i32(self, value, /):
        """Writes a signed 32-bit integer."""
        self.put(I32, value)

    def read_i32(self):
        """Reads a signed 32-bit integer."""
        return self.get(I32)

    def write_i64(self, value, /):
        """Writes a signed 64-bit integer."""
        self.put(I64, value)

    def read_i64(self):
        """Reads a signed 64-bit integer."""
        return self.get(I64)

    def write_f16(self, value, /):
        """Writes a 16-bit float."""
        self.put(F16, value)

    def read_f16(self):
        """Reads a 16-bit float."""
        return self.get(F16)

    def write_f32(self, value, /):
        """Writes a 32-bit float."""
        self.put(F32, value)

    def read_f32(self):
        """Reads a 32-bit float."""
        return self.get(F32)

    def write_f64(self, value, /):
        """Writes a 64-bit float."""
        self.put(F64, value)

    def read_f64(self):
        """Reads a 64-bit float."""
        return self.get(F64)

    def write_varuint(self, value, /):
        """Writes an unsigned LEB128 integer."""
        self.put(VARUINT, value)

    def read_varuint(self):
        """Reads an unsigned LEB128 integer."""
        return self.get(VARUINT)

    def write_varint(self, value, /):
        """Writes a zigzag LEB128 integer."""
        self.put(VARINT, value)

    def read_varint(self):
        """Reads a zigzag LEB128 integer."""
        return self.get(VARINT)

    def write_str(self, value, /):
        """Writes text behind its length."""
        self.put(STR, value)

    def read_str(self):
        """Reads text behind its length."""
        return self.get(STR)

    def write_bytes(self, value, /):
        """Writes bytes behind their length."""
        self.put(BYTES, value)

    def read_bytes(self):
        """Reads bytes behind their length."""
        return self.get(BYTES)
