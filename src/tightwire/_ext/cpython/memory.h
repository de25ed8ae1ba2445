/* Where new objects come from. Decoding is bound by allocation.
 *
 * The interpreter's constructors are two or three calls deep, so objects are made here straight
 * from its allocator. And a dying message leaves itself, and the numbers that only it held, in
 * small pools from which the next ones are made. The GIL guards the pools. */
#ifndef TW_MEMORY_H
#define TW_MEMORY_H

#include "interpreter.h"

#if TW_INTERNALS

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define TW_SANITIZED
#endif
#endif
#if defined(TW_SANITIZED) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)(size))
#endif

#define TW_POOLED 1024 /* blocks in one pool */

/* Blocks of one size, each with the next one's address at its start. */
typedef struct {
    void *first;
    Py_ssize_t count;
} tw_pool;

/* `pool` may be NULL. */
TW_INLINE void *tw_allocate(tw_pool *pool, size_t size) {
    void *block = pool ? pool->first : NULL;
    if (block) {
        ASAN_UNPOISON_MEMORY_REGION(block, size);
        memcpy(&pool->first, block, sizeof block);
        pool->count--;
    } else if (tw_unlikely(!(block = PyObject_Malloc(size)))) {
        PyErr_NoMemory();
    }
    return block;
}

TW_INLINE void tw_free(tw_pool *pool, void *block, size_t size) {
    if (pool && pool->count < TW_POOLED) {
        memcpy(block, &pool->first, sizeof block);
        pool->first = block, pool->count++;
        ASAN_POISON_MEMORY_REGION(block, size);
    } else {
        PyObject_Free(block);
    }
}

/* Gives a block its header. The caller counts the reference to a type that needs it. */
TW_INLINE PyObject *tw_as_object(void *block, PyTypeObject *type) {
    PyObject *object = block;
    memset(object, 0, sizeof *object);
    object->ob_refcnt = 1, object->ob_type = type;
    return object;
}

#endif

#endif
