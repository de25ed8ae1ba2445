# A grid over the positions of one capture's entities.

cdef struct Point:
    double at[3]
    # Its id over its place in `Grid.ids`.
    uint64_t pair


@cython.final
@cython.internal
cdef class Grid:
    """Square cells on the two axes along which the points spread most, with a few in each."""

    # By cell, row after row, once it is built.
    cdef Point* points
    cdef size_t count
    # Each id as an object, since making them anew would be much of a query's time.
    cdef list ids
    # Those that have no position.
    cdef Pairs everywhere
    cdef int axes[2]
    cdef double origin[2]
    cdef size_t cells[2]
    cdef double cells_per_unit
    cdef uint32_t* starts

    def __cinit__(self, size_t room):
        self.points, self.everywhere = <Point*>allocate(room, sizeof(Point)), new_pairs()
        self.ids = []

    def __dealloc__(self):
        PyMem_Free(self.points)
        PyMem_Free(self.starts)

    cdef inline int add(self, uint32_t id, object key, const double* at) except -1:
        """With no position it is near to everything, and with one that is not finite to nothing."""
        cdef uint32_t name = len(self.ids)
        self.ids.append(key if type(key) is int else tw_new_int(id))
        if at == NULL:
            self.everywhere.add(id, name)
        elif isfinite(at[0]) and isfinite(at[1]) and isfinite(at[2]):
            memcpy(self.points[self.count].at, at, 3 * sizeof(double))
            self.points[self.count].pair = <uint64_t>id << 32 | name
            self.count += 1
        return 0

    cdef int add_entity(self, uint32_t id, object key, object entity, object getter) except -1:
        cdef double[3] at = [0, 0, 0]
        cdef int axis = 0
        if getter is None:
            return self.add(id, key, NULL)
        try:
            for number in <tuple>getter(entity):
                if number is None:
                    return self.add(id, key, NULL)
                at[axis] = PyFloat_AsDouble(number)
                axis += 1
        except (AttributeError, LookupError, TypeError) as error:
            raise EncodeError(f"its position cannot be read: {error}", f"world[{id}]") from error
        return self.add(id, key, at)

    cdef inline size_t cell(self, int side, double at) noexcept:
        cdef double place = (at - self.origin[side]) * self.cells_per_unit
        return <size_t>min(place, <double>(self.cells[side] - 1)) if place > 0 else 0

    cdef inline size_t cell_of(self, const Point* point) noexcept:
        cdef size_t row = self.cell(1, point.at[self.axes[1]])
        return row * self.cells[0] + self.cell(0, point.at[self.axes[0]])

    cdef void measure(self) noexcept:
        cdef double[3] low = [INFINITY, INFINITY, INFINITY]
        cdef double[3] size = [0, 0, 0]
        cdef size_t i, wanted = self.count // 4 + 1
        cdef int axis, side, flattest = 2
        for axis in range(3):
            for i in range(self.count):
                low[axis] = min(low[axis], self.points[i].at[axis])
            for i in range(self.count):
                size[axis] = max(size[axis], self.points[i].at[axis] - low[axis])
        for axis in range(2):
            flattest = axis if size[axis] < size[flattest] else flattest
        self.axes[0], self.axes[1] = flattest == 0, 2 - (flattest == 2)
        cdef double width = size[self.axes[0]], height = size[self.axes[1]]
        cdef double edge = max(sqrt(width * height / wanted), max(width, height) / wanted)
        self.cells_per_unit = 1 / edge if edge > 1e-300 and isfinite(edge) else 0
        for side in range(2):
            self.origin[side], self.cells[side] = low[self.axes[side]], 1
            if self.cells_per_unit:
                self.cells[side] += <size_t>(size[self.axes[side]] * self.cells_per_unit)

    cdef int build(self) except -1:
        self.measure()
        cdef size_t i, cells = self.cells[0] * self.cells[1]
        cdef uint32_t* start
        self.starts = <uint32_t*>allocate(cells + 2, sizeof(uint32_t))
        cdef Point* ordered = <Point*>allocate(self.count, sizeof(Point))
        for i in range(self.count):
            self.starts[self.cell_of(&self.points[i]) + 2] += 1
        for i in range(cells):
            self.starts[i + 2] += self.starts[i + 1]
        for i in range(self.count):
            start = &self.starts[self.cell_of(&self.points[i]) + 1]
            ordered[start[0]] = self.points[i]
            start[0] += 1
        PyMem_Free(self.points)
        self.points = ordered
        return 0

    cdef list near(self, const double* centre, double radius):
        cdef Pairs found = new_pairs()
        cdef double across = centre[self.axes[0]], down = centre[self.axes[1]], x, y, z
        # A little wider, for a point that only rounding puts inside the radius.
        cdef double reach = radius * (1 + 1e-9)
        cdef size_t left = self.cell(0, across - reach), right = self.cell(0, across + reach)
        cdef size_t top = self.cell(1, down - reach), bottom = self.cell(1, down + reach)
        cdef size_t i, row, count = self.everywhere.count
        cdef const uint32_t* starts
        cdef const Point* point
        for row in range(top, bottom + 1):
            starts = self.starts + row * self.cells[0]
            count += starts[right + 1] - starts[left]
        found.reserve(2 * count + 1)
        # In locals, or each store would make the compiler read them again.
        cdef uint64_t* out = found.items
        cdef double x0 = centre[0], y0 = centre[1], z0 = centre[2]
        for i in range(self.everywhere.count):
            out[i] = self.everywhere.items[i]
        count = self.everywhere.count
        for row in range(top, bottom + 1):
            starts = self.starts + row * self.cells[0]
            for i in range(starts[left], starts[right + 1]):
                point = &self.points[i]
                x, y, z = point.at[0] - x0, point.at[1] - y0, point.at[2] - z0
                out[count] = point.pair
                count += x * x + y * y + z * z <= radius * radius
        found.count = count
        found.sort()
        cdef list ids = tw_new_list(found.count)
        cdef PyObject** names = PySequence_Fast_ITEMS(self.ids)
        for i in range(count):
            tw_add_item(ids, <object>names[found.value(i)])
        return ids
