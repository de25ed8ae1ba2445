# Events from a byte stream, wherever it is cut.

cdef enum:
    # An idle parser gives back a buffer larger than this.
    MOST_IDLE_BYTES = 1 << 14


@cython.final
cdef class Parser:
    """Reads a byte stream: `feed` it chunks, and iterate it for the events that are now whole.

    Iterating raises `DecodeError` for bad bytes, and for an event that passes `max_bytes`. A stream
    cannot be picked up after that, so every later call raises too.

        parser = to_server.parser()
        parser.feed(sock.recv(65536))
        for event in parser: ...
    """

    cdef ProtocolBase events
    cdef int64_t most_bytes
    # The bytes from `start` to `stop` are unread. `capacity` is 0 while `storage` is the caller's.
    cdef bytes storage
    cdef int64_t start, stop, capacity
    cdef Checkpoint checkpoint
    cdef object failure
    cdef bint busy

    def __cinit__(self, ProtocolBase protocol not None, max_bytes, /):
        self.events, self.storage, self.checkpoint = protocol, b"", Checkpoint()
        self.most_bytes = min(whole_number("max_bytes", max_bytes, 1), MOST_COUNTED >> 3)
        protocol.require_made()

    @property
    @cython.critical_section
    def protocol(self):
        """The protocol of the next event. It may be changed between events."""
        return self.events

    @protocol.setter
    @cython.critical_section
    def protocol(self, ProtocolBase protocol not None):
        self.require_idle()
        protocol.require_made()
        if protocol is not self.events:
            self.events = protocol
            self.checkpoint.clear()

    @property
    @cython.critical_section
    def _unread(self):
        return self.stop - self.start

    @cython.critical_section
    def feed(self, chunk, /):
        """Adds the stream's next bytes. Nothing is decoded until the parser is iterated."""
        cdef bytes data = frozen_bytes(chunk)
        cdef int64_t size = len(data)
        self.require_usable()
        if self.start == self.stop:
            self.storage, self.start, self.stop, self.capacity = data, 0, size, 0
        elif size:
            if self.stop + size > self.capacity:
                self.move_to(2 * (self.stop - self.start) + size)
            memcpy(bytes_data(self.storage) + self.stop, bytes_data(data), size)
            self.stop += size

    def __iter__(self):
        return self

    @cython.critical_section
    def __next__(self):
        self.require_usable()
        if not self.is_waiting():
            try:
                return self.read(&self.start, self.checkpoint)
            except DecodeError as error:
                if not self.is_waiting():
                    self.give_up(error)
                    raise
        if PyBytes_GET_SIZE(self.storage) > MOST_IDLE_BYTES + 4 * (self.stop - self.start):
            self.move_to(self.stop - self.start)
        raise StopIteration

    @cython.critical_section
    def close(self):
        """Raises `TruncatedError` if the stream has ended inside an event. No event is lost."""
        cdef int64_t position = self.start
        self.require_usable()
        while position < self.stop:
            self.read(&position, Checkpoint())

    cdef int give_up(self, object error) except -1:
        self.failure = type(error), error.args[0], error.path, error.bit_offset
        self.storage, self.start, self.stop, self.capacity = b"", 0, 0, 0
        return 0

    cdef inline bint is_waiting(self) noexcept:
        return self.start == self.stop or 8 * (self.stop - self.start) < self.checkpoint.needed

    cdef inline int require_idle(self) except -1:
        if unlikely(self.busy):
            raise Error("a parser cannot be used from inside one of its own reads")
        return 0

    cdef inline int require_usable(self) except -1:
        if unlikely(self.failure is not None):
            raise self.failure[0](*self.failure[1:])
        return self.require_idle()

    cdef int move_to(self, int64_t capacity) except -1:
        cdef int64_t unread = self.stop - self.start
        storage = PyBytes_FromStringAndSize(NULL, capacity)
        memcpy(bytes_data(storage), bytes_data(self.storage) + self.start, unread)
        self.storage, self.start, self.stop, self.capacity = storage, 0, unread, capacity
        return 0

    cdef inline object read(self, int64_t* position, Checkpoint checkpoint):
        """Decodes the event at `position` and moves past it."""
        cdef Reader r
        start_reader(&r, self.storage, self.events.msb, NO_NAME)
        # Positions count from the event's start, so a checkpoint outlives a move of the buffer.
        r.data += position[0]
        r.size = self.stop - position[0]
        r.end = 8 * min(r.size, self.most_bytes)
        r.checkpoint = <PyObject*>checkpoint
        r.resuming = 0 if checkpoint.steps is None else len(checkpoint.steps)
        # Clearing the checkpoint can run finalizers, so that too is done while busy.
        self.busy = True
        try:
            event = self.events.read_event(&r)
            checkpoint.clear()
        except TruncatedError as error:
            if checkpoint.needed <= r.end:  # it came from a user's function, not from the stream
                checkpoint.clear()
            self.check_limit(checkpoint, error)
            raise
        except BaseException as error:
            checkpoint.clear()
            if isinstance(error, StopIteration):  # it would pass for the end of the events
                raise RuntimeError("decoding an event raised StopIteration") from error
            raise
        finally:
            self.busy = False
        position[0] += r.pos >> 3
        return event

    cdef int check_limit(self, Checkpoint checkpoint, object error) except -1:
        cdef int64_t needed = (checkpoint.needed + 7) >> 3
        if needed > self.most_bytes:
            checkpoint.clear()
            reason = f"the event takes {needed} bytes or more, above max_bytes={self.most_bytes}"
            raise DecodeError(reason, error.path, error.bit_offset) from None
        return 0
