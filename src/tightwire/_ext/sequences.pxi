# Lists, and tuples of any length.

cdef enum:
    # A longer list grows as its items arrive, so nested claims cannot multiply.
    MOST_PREALLOCATED = 1024


cdef Py_ssize_t write_batches(Writer* w, const tw_quick* record, object items) except -1:
    """Returns how many items were written. After a batch is declined, no other is tried."""
    cdef Py_ssize_t done = 0, wanted = 0, written = 0
    while written == wanted and done < Py_SIZE(items):
        wanted = min(Py_SIZE(items) - done, MOST_PREALLOCATED)
        reserve(w, wanted * record.record_bits + 8 * TW_SLACK)
        written = tw_write_batches(
            record, PySequence_Fast_ITEMS(items) + done, wanted,
            w.out.data, &w.out.pos, w.out.room, w.msb
        )
        done += written
    return done


@cython.final
@cython.internal
cdef class SequenceCodec(Codec):
    cdef Length length
    cdef Codec item
    cdef int64_t item_bits
    cdef bint is_tuple

    cdef int prepare(self, object node, Compiler compiler) except -1:
        self.length = Length(node.length)
        self.item = compiler.codec(node.item)
        self.item_bits = compiler.least_bits(node.item)
        self.is_tuple = node.cls is tuple
        if self.length.extent == EXACTLY or self.length.has_quick_prefix():
            self.offer_fast_path(node.cls)
        return 0

    cdef int offer_fast_path(self, object cls) except -1:
        cdef bint fixed = self.length.extent == EXACTLY
        cdef bint takes_items = nests_quickly(&self.item.quick)
        cdef int64_t least = max(self.length.least, self.length.exactly)
        cdef int64_t most = min(self.length.most, <int64_t>TW_MOST_ITEMS if takes_items else 0)
        cdef uint64_t room = <uint64_t>self.length.exactly if fixed else self.length.prefix.span
        most = <int64_t>min(<uint64_t>most, room)
        if least <= most:
            self.quick.wide, self.quick.cls = TW_LIST, <PyTypeObject*>cls
            self.quick.lo, self.quick.span = least, most - least
            self.quick.bits, self.quick.count = self.length.prefix.bits, least if fixed else -1
            self.quick.inner = &self.item.quick if takes_items else NULL
            self.quick.levels = 1 + (self.item.quick.levels if takes_items else 0)
        return 0

    cdef int encode(self, Writer* w, object value) except -1:
        cdef Codec codec = self.item
        cdef Py_ssize_t count, i = 0
        cdef Step* step
        if unlikely(not isinstance(value, (list, tuple))):
            return refuse_type(w, value, "a tuple" if self.is_tuple else "a list")
        count = Py_SIZE(value)
        self.length.check_value(w, value, count)
        self.length.write(w, value, count)
        step = enter_writing(w, IN_ITEMS)
        if tw_takes_batches(&codec.quick, count) and may_write_quickly(&codec.quick, w):
            i = write_batches(w, &codec.quick, value)
        while i < count and likely(Py_SIZE(value) == count):
            if may_write_quickly(&codec.quick, w):
                i += tw_write_items(
                    &codec.quick, PySequence_Fast_ITEMS(value) + i, count - i,
                    w.out.data, &w.out.pos, w.out.room, w.msb
                )
                # Declining text makes an exception, and so may let the collector run finalizers.
                if i == count or unlikely(Py_SIZE(value) != count):
                    break
            step.index = i
            item = <object>PySequence_Fast_ITEMS(value)[i]
            codec.encode(w, item)
            i += 1
        w.trail.depth -= 1
        if unlikely(Py_SIZE(value) != count):
            return refuse(w, "the list changed size while it was being encoded")
        self.length.close(w)
        return 0

    cdef object decode(self, Reader* r):
        cdef Codec codec = self.item
        cdef int64_t start = r.pos
        cdef bint to_end = self.length.extent == TO_END
        cdef Py_ssize_t done, count = self.length.read(r, self.item_bits, True)
        cdef Step* step = enter_reading(r, IN_ITEMS)
        cdef list items
        if unlikely(r.resuming):
            items = resume(r, step)
        elif to_end:
            items = []
        else:
            items = tw_new_list(
                count if nests_quickly(&codec.quick) else min(count, MOST_PREALLOCATED)
            )
        step.holder = <PyObject*>items
        done = step.index
        while r.end - r.pos >= 8 if to_end else done < count:
            if not to_end and may_read_quickly(&codec.quick, r):
                done += tw_read_items(
                    &codec.quick, items, count - done, r.data, r.size, &r.pos, r.end, r.msb
                )
                if done == count:
                    break
            step.index, step.start = done, r.pos
            tw_add_item(items, decode_item(codec, r) if to_end else codec.decode(r))
            done += 1
        r.trail.depth -= 1
        self.length.check_arrived(r, start, done)
        return tuple(items) if self.is_tuple else items
