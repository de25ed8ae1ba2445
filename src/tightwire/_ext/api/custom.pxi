# Fields that a user's functions read and write through a Packet.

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

    cdef int prepare(self, object form, Compiler compiler) except -1:
        self.write, self.read = form.node.write, form.node.read
        self.format, self.version = form.node.format, form.node.version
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


CODECS.update(custom=CustomCodec)
