# Fields that run a user's functions: Via, limits such as Predicate, Checksum and Custom.

@cython.final
@cython.internal
cdef class ConvertedCodec(Codec):
    cdef Codec inner
    cdef object to_wire, from_wire

    cdef int prepare(self, object node, Compiler compiler) except -1:
        self.inner = compiler.codec(node.inner)
        self.to_wire, self.from_wire = node.to_wire, node.from_wire
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        return encode_item(self.inner, w, call_for_writing(w, self.to_wire, value))

    cdef object decode(self, Reader* r):
        cdef int64_t start = r.pos
        return call_for_reading(r, start, self.from_wire, decode_item(self.inner, r))


@cython.final
@cython.internal
cdef class CheckedCodec(Codec):
    cdef Codec inner
    cdef tuple rules
    cdef bint rounds

    cdef int prepare(self, object node, Compiler compiler) except -1:
        self.inner, self.rules, self.rounds = compiler.codec(node.inner), node.rules, node.rounds
        return 0

    def broken_rule(self, value):
        for words, holds in self.rules:
            if not holds(value):
                return words

    cdef int encode(self, Writer* w, object value) except -1:
        cdef int64_t start = w.out.pos
        encode_item(self.inner, w, value)
        if rule := call_for_writing(w, self.broken_rule, value):
            return refuse(w, f"{show(value)} does not satisfy {rule}")
        if self.rounds:
            rounded = read_back(w, start, self.inner)
            if rule := call_for_writing(w, self.broken_rule, rounded):
                change = f"{show(value)} would arrive as {show(rounded)}"
                return refuse(w, f"{change}, which does not satisfy {rule}")
        return 0

    cdef object decode(self, Reader* r):
        cdef int64_t start = r.pos
        value = decode_item(self.inner, r)
        if rule := call_for_reading(r, start, self.broken_rule, value):
            reject(r, start, f"{show(value)} does not satisfy {rule}")
        return value


cdef str describe_unaligned_checksum(int64_t bits):
    return f"a checksum needs whole bytes before it, not {bits} bits"


@cython.final
@cython.internal
cdef class ChecksumCodec(Codec):
    cdef Codec number
    cdef object function

    cdef int prepare(self, object node, Compiler compiler) except -1:
        self.number, self.function = compiler.codec(node.number), node.function
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        cdef int64_t origin = w.trail.steps[w.trail.depth - 1].origin
        if (w.out.pos - origin) & 7:
            return refuse(w, describe_unaligned_checksum(w.out.pos - origin))
        return self.number.encode(w, call_for_writing(w, self.function, written_since(w, origin)))

    cdef object decode(self, Reader* r):
        cdef int64_t origin = r.trail.steps[r.trail.depth - 1].origin, start = r.pos
        if (start - origin) & 7:
            reject(r, start, describe_unaligned_checksum(start - origin))
        value = self.number.decode(r)
        cdef int64_t after = r.pos
        r.pos = origin
        computed = call_for_reading(r, start, self.function, take_bytes(r, (start - origin) >> 3))
        r.pos = after
        if value != computed:
            reject(r, start, f"the checksum is {value}, but the bytes before it give {computed}")
        return value


cdef str join_paths(str outer, str inner):
    """A path inside a Custom function, as seen from outside. Its class name becomes a level."""
    return f"{outer}.{inner}" if outer and inner[:1] not in ("", "[") else outer + inner


@cython.final
@cython.internal
cdef class CustomCodec(Codec):
    """Lends the functions a packet of their own, so that they cannot disturb the real work.

    Both ways it starts at the byte in which the field does, so that they see the same positions.
    """

    cdef object write, read, format, version

    cdef int prepare(self, object node, Compiler compiler) except -1:
        self.write, self.read = node.write, node.read
        self.format, self.version = node.format, node.version
        return 0

    cdef Packet lend(self, Trail* trail):
        cdef Packet packet = Packet(format=self.format, version=self.version)
        packet.most_levels = trail.most - trail.depth - 1
        return packet

    cdef int encode(self, Writer* w, object value) except -1:
        cdef Packet packet = self.lend(&w.trail)
        cdef int phase = w.out.pos & 7
        if packet.most_levels < 0:
            return refuse(w, TOO_DEEP)
        packet.write_uint(0, phase)  # so that align_write finds the real boundary
        try:
            self.write(packet, value)
        except MemoryError:
            raise
        except EncodeError as error:
            raise EncodeError(error.args[0], join_paths(path_of(&w.trail), error.path)) from error
        except Exception as error:
            reason = f"{show(value)} was refused by {describe_failure(error)}"
            raise EncodeError(reason, path_of(&w.trail)) from error
        if packet.length <= phase:
            return refuse(w, "a Custom function must write at least one bit")
        if packet.data[0] & tw_earlier_bits(phase, w.msb):
            return refuse(w, "a Custom function cannot write before its field")
        reserve(w, packet.length)
        tw_splice(w.out.data + (w.out.pos >> 3), packet.data, phase, packet.length, w.msb)
        w.out.pos += packet.length - phase
        return put_word(w, 0, 0)  # zeroes the rest of the last byte

    cdef object decode(self, Reader* r):
        cdef Packet packet = self.lend(&r.trail)
        cdef int64_t start = r.pos
        if packet.most_levels < 0:
            reject(r, start, TOO_DEEP)
        packet.borrow(r)
        try:
            value = self.read(packet)
        except MemoryError:
            raise
        except TruncatedError as error:
            wait_to_read_again(r, start, packet.checkpoint, str(error))
        except DecodeError as error:
            path = join_paths(path_of(&r.trail), error.path)
            raise DecodeError(error.args[0], path, r.base + start) from error
        except Exception as error:
            reason = f"the bits were refused by {describe_failure(error)}"
            raise DecodeError(reason, path_of(&r.trail), r.base + start) from error
        if packet.reading_at <= start & 7:
            reject(r, start, "a Custom function must read at least one bit")
        r.pos = min((start & ~7) + packet.reading_at, r.end)
        return value


cdef enum:
    # A function cannot be picked up where it stopped, so on a stream it starts again with each
    # piece. These bound all that it reads again: so many times the event's bits, and so many more.
    MOST_REREADINGS = 100
    SPARE_REREAD_BITS = 8 << 16


cdef int wait_to_read_again(Reader* r, int64_t start, Checkpoint inner, str reason) except -1:
    if inner is None:
        return truncate(r, start, r.end + 1, reason)
    (<Checkpoint>r.checkpoint).reread += r.end - start
    if (<Checkpoint>r.checkpoint).reread > MOST_REREADINGS * r.end + SPARE_REREAD_BITS:
        return reject(
            r, start, f"it arrives in so many pieces that its Custom function has read it over"
            f" {<int>MOST_REREADINGS} times: give the protocol a size"
        )
    return truncate(r, start, max(r.end + 1, (start & ~7) + inner.needed), reason)
