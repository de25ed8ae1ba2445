# The fast path's tables for the variants of a union, or the events of a protocol.

cdef enum:
    MOST_TABLED_IDS = 4096


@cython.final
@cython.internal
cdef class Variants:
    """Given each id, class and codec, it takes those that the fast path can."""

    cdef tw_quick quick
    cdef list codecs

    def __init__(self, storage, list listed):
        cdef tw_member* entry
        cdef Codec codec
        cdef size_t buckets = 4 << tw_bit_length(len(listed))
        self.codecs = []
        if storage.code != "fixed" or storage.swapped or storage.bits > 32:
            return
        if not 0 <= storage.lo <= storage.hi < 2**32:
            return
        self.quick.bits, self.quick.mask = storage.bits, tw_mask(storage.bits)
        self.quick.bias, self.quick.lo = storage.bias, storage.lo
        highest = max([id for id, _, _ in listed], default=storage.lo)
        self.quick.span = min(highest - storage.lo, MOST_TABLED_IDS)
        self.quick.last_bucket = buckets - 1
        self.quick.by_address = <tw_member*>allocate(buckets, sizeof(tw_member))
        self.quick.by_id = <const tw_quick**>allocate(self.quick.span + 1, sizeof(void*))
        for id, cls, codec in listed:
            if id - storage.lo <= self.quick.span and adopt(&self.quick, codec):
                entry = tw_find_member(&self.quick, cls)
                entry.member, entry.number = <PyObject*>cls, id
                self.quick.by_id[entry.number - self.quick.lo] = &codec.quick
                self.codecs.append(codec)
        self.quick.wide = TW_UNION

    def __dealloc__(self):
        PyMem_Free(self.quick.by_address)
        PyMem_Free(self.quick.by_id)
