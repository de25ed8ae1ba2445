# The functions of `tightwire.package`.

cdef DynamicCodec PACKAGE = Compiler(False).codec(forms.Hook("any"))


def dumps(value, /):
    """Returns the bytes of a value that has no schema, as `tw.encode(value, Any)` does.

    Raises `EncodeError` for anything but None, bool, int, float, str, bytes, list, tuple and dict
    (subclasses are refused), for a lone surrogate, and for nesting past 64 levels.

        data = tw.package.dumps({"map": "harbour", "players": [3, 8]})
    """
    cdef Writer w
    start_writer(&w, False, NO_NAME)
    try:
        PACKAGE.encode(&w, value)
        return finish(&w.out)
    finally:
        release(w.out.heap)


def loads(data, /):
    """Returns the value that `dumps` made `data` from, or raises `DecodeError`.

        lobby = tw.package.loads(data)
    """
    cdef Reader r
    cdef bytes source = frozen_bytes(data)
    start_reader(&r, source, False, NO_NAME)
    value = PACKAGE.decode(&r)
    require_end(&r, True)
    return value


def join(pieces, /):
    """Returns pieces of bytes as one package, each behind its size.

    Raises `EncodeError` for a piece that is not bytes or another buffer.

        data = tw.package.join([b"header", b"", b"body"])
    """
    cdef Writer w
    cdef int64_t size, bits = 0
    cdef list frozen = []
    for piece in pieces:
        if not PyObject_CheckBuffer(piece):
            reason = f"expected bytes, got {type(piece).__name__} {show(piece)}"
            raise EncodeError(reason, f"[{len(frozen)}]")
        piece = frozen_bytes(piece)
        frozen.append(piece)
        size = 8 * PyBytes_GET_SIZE(piece)
        bits += 2 * tw_bit_length(size) + 1 + size
    start_writer(&w, True, NO_NAME)
    try:
        reserve(&w, bits)
        for piece in frozen:
            put_meta_size(&w, 8 * PyBytes_GET_SIZE(piece))
            put_bytes(&w, bytes_data(piece), PyBytes_GET_SIZE(piece))
        return finish(&w.out)
    finally:
        release(w.out.heap)


def split(data, /):
    """Returns the list of pieces that `join` made `data` from.

    Raises `DecodeError` for a bad size, or a piece that is cut short or is not whole bytes.

        header, flags, body = tw.package.split(data)
    """
    cdef Reader r
    cdef int64_t start
    cdef uint64_t bits
    cdef list pieces = []
    cdef bytes source = frozen_bytes(data)
    start_reader(&r, source, True, NO_NAME)
    cdef Step* step = enter_reading(&r, IN_ITEMS)
    # Every size holds a one, so zeros in the last byte can only be padding.
    while r.end - r.pos >= 8 or tw_peek(r.data, r.size, r.pos, r.end - r.pos, True):
        start = r.pos
        get_meta_size(&r, True, &bits)
        if bits & 7:
            reject(&r, start, f"a piece of {bits} bits is not whole bytes")
        if bits > <uint64_t>(r.end - r.pos):
            truncate(&r, start, r.end + 1, f"the piece has {bits} bits, with {r.end - r.pos} left")
        pieces.append(take_bytes(&r, bits >> 3))
        step.index += 1
    return pieces
