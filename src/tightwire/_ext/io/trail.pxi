# Where in a value the work stands. It limits nesting, and becomes a path only on failure.

cdef enum:
    # After so many values that the fast path declined late, it is given only those of bounded size.
    PATIENCE = 8

cdef enum StepKind:
    IN_RECORD  # `label` has each field's, and `index` says which
    IN_ITEMS
    AT_KEY  # `label` is the dict key

cdef struct Step:
    StepKind kind
    Py_ssize_t index
    PyObject* label
    PyObject* holder  # the record, list or dict being read or written
    const tw_quick* fields  # a record's
    int64_t origin  # where a record starts
    int64_t start  # where the current item starts, when reading

cdef struct Trail:
    PyObject* root  # the name that paths start with
    int depth
    int most
    int patience
    Step steps[TW_MOST_LEVELS]


cdef inline void start_trail(Trail* trail, object root) noexcept:
    trail.root = <PyObject*>root
    trail.depth = 0
    trail.most = TW_MOST_LEVELS
    trail.patience = PATIENCE


cdef inline tw_reach reach_of(const Trail* trail) noexcept:
    return tw_reach(trail.most - trail.depth, trail.patience > 0)


cdef str path_of(Trail* trail):
    cdef Step* step
    cdef int level
    path = <str>trail.root
    for level in range(trail.depth):
        step = &trail.steps[level]
        if step.kind == IN_RECORD:
            path += (<tuple>step.label)[step.index]
        elif step.kind == AT_KEY:
            path += f"[{show(<object>step.label)}]"
        else:
            path += f"[{step.index}]"
    return path.removeprefix(".")


cdef str NO_NAME = ""
cdef str TOO_DEEP = f"nesting goes past the limit of {<int>TW_MOST_LEVELS} levels"


cdef str describe_failure(object error):
    return f"{type(error).__name__}: {error}"
