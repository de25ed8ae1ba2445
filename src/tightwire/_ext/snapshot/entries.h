/* What is known of each entity, in a map that is ordered by id. */
#ifndef TW_SNAPSHOT_ENTRIES_H
#define TW_SNAPSHOT_ENTRIES_H

#include "rows.h"

/* It owns a reference to each row. Without a `row`, it says that the id has no entity. */
typedef struct {
    uint32_t id;
    /* Whether it changed in each of its last four steps, or 20 if it has just spawned. */
    uint8_t history;
    /* The packets that its last change took. */
    uint8_t span;
    uint8_t mark;
    /* The packet that gave the history. */
    uint64_t stamp;
    /* Whatever had this id before that packet was another entity. */
    uint64_t born;
    SnapRow *row;
    /* The row before its last change, or NULL. */
    SnapRow *before;
} SnapEntry;

TW_INLINE SnapEntry snap_keep_entry(const SnapEntry *entry) {
    snap_keep_row(entry->row);
    snap_keep_row(entry->before);
    return *entry;
}

TW_INLINE void snap_drop_entry(SnapEntry *entry) {
    snap_drop_row(entry->row);
    snap_drop_row(entry->before);
    entry->row = entry->before = NULL;
}

TW_INLINE void snap_prefetch(const void *start, size_t bytes) {
#ifdef __GNUC__
    for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch((const char *)start + at);
#else
    (void)start, (void)bytes;
#endif
}

/* The first of `count` structs, which start with an ascending id, whose id is not below `id`. */
TW_INLINE size_t snap_search(const void *structs, size_t size, size_t count, uint64_t id) {
    size_t start = 0;
    for (; count > 1; count -= count / 2)
        start +=
            tw_load32((const uint8_t *)structs + (start + count / 2) * size) < id ? count / 2 : 0;
    return start + (count && tw_load32((const uint8_t *)structs + start * size) < id);
}

/* The same, for an id that is likely to be at or soon after `from`. */
TW_INLINE size_t snap_search_on(const void *structs, size_t size, size_t count, uint64_t id,
                                size_t from) {
    const uint8_t *bytes = structs;
    if (!count) return 0;
    if (from > count || (from && tw_load32(bytes + (from - 1) * size) >= id)) from = 0;
    if (from < count && tw_load32(bytes + from * size) >= id) return from;
    /* Counting has no branch to guess wrongly. */
    if (from + 16 <= count && tw_load32(bytes + (from + 15) * size) >= id) {
        size_t below = 0;
        for (size_t i = 0; i < 15; i++) below += tw_load32(bytes + (from + i) * size) < id;
        return from + below;
    }
    size_t step = 1;
    for (; from + step <= count && tw_load32(bytes + (from + step - 1) * size) < id; step *= 2)
        from += step;
    size_t left = from + step <= count ? step - 1 : count - from;
    return from + snap_search(bytes + from * size, size, left, id);
}

/* Entries stand in blocks, so that one more or fewer moves only its neighbours. */
enum { SNAP_BLOCK = 64 };

typedef struct {
    uint32_t last_id, count;
    SnapEntry *entries;
} SnapBlock;

typedef struct {
    SnapBlock *blocks;
    size_t block_count, room;
    size_t count;
    uint64_t weight;
    /* The block that was last looked in, and the place there. */
    size_t finger, place;
} SnapMap;

TW_INLINE size_t snap_find_block(SnapMap *map, uint64_t id) {
    return map->finger =
               snap_search_on(map->blocks, sizeof(SnapBlock), map->block_count, id, map->finger);
}

TW_INLINE size_t snap_find_in_block(SnapMap *map, const SnapBlock *block, uint64_t id) {
    size_t at = map->place;
    if (at >= block->count || block->entries[at].id != id)
        at = snap_search(block->entries, sizeof(SnapEntry), block->count, id);
    return map->place = at;
}

/* Of the entries whose id is not below `id`, the one after the first `skip`. NULL if too few. */
static SnapEntry *snap_seek(SnapMap *map, uint64_t id, size_t skip) {
    size_t at = snap_find_block(map, id);
    if (at == map->block_count) return NULL;
    skip += snap_find_in_block(map, map->blocks + at, id);
    for (; at < map->block_count; skip -= map->blocks[at++].count)
        if (skip < map->blocks[at].count) return map->blocks[at].entries + skip;
    return NULL;
}

/* Of the ids from `id` up that have no entry, the one after the first `skip`. */
static uint64_t snap_seek_free(SnapMap *map, uint64_t id, uint64_t skip) {
    uint64_t wanted = id + skip;
    for (size_t at = snap_find_block(map, id); at < map->block_count; at++) {
        const SnapBlock *block = map->blocks + at;
        size_t i = block->entries[0].id >= id
                       ? 0
                       : snap_search(block->entries, sizeof(SnapEntry), block->count, id);
        if (block->last_id < wanted + block->count - i) wanted += block->count - i;
        else
            for (; i < block->count; i++, wanted++)
                if (block->entries[i].id > wanted) return wanted;
    }
    return wanted;
}

TW_INLINE SnapEntry *snap_get(SnapMap *map, uint32_t id) {
    SnapEntry *entry = snap_seek(map, id, 0);
    return entry && entry->id == id ? entry : NULL;
}

static SnapBlock *snap_insert_block(SnapMap *map, size_t at) {
    if (map->block_count == map->room) {
        SnapBlock *blocks = PyMem_Realloc(map->blocks, (2 * map->room + 1) * sizeof *blocks);
        if (!blocks) return NULL;
        map->blocks = blocks;
        map->room = 2 * map->room + 1;
    }
    SnapEntry *entries = PyMem_Malloc(SNAP_BLOCK * sizeof *entries);
    if (!entries) return NULL;
    SnapBlock *block = map->blocks + at;
    memmove(block + 1, block, (map->block_count++ - at) * sizeof *block);
    *block = (SnapBlock){0, 0, entries};
    return block;
}

/* Moves the last `count` entries of one block to the end of another. */
static void snap_move_entries(SnapBlock *to, SnapBlock *from, uint32_t count) {
    from->count -= count;
    memcpy(to->entries + to->count, from->entries + from->count, count * sizeof(SnapEntry));
    to->count += count;
    if (count) to->last_id = from->last_id;
    if (from->count) from->last_id = from->entries[from->count - 1].id;
}

/* Exchanges `entry` with what the map has for its id, so that doing it again undoes it. */
static SnapStatus snap_swap(SnapMap *map, SnapEntry *entry) {
    size_t at = snap_find_block(map, entry->id);
    if (at == map->block_count && !entry->row) return SNAP_OK;
    if (!map->block_count && !snap_insert_block(map, 0)) return SNAP_NO_MEMORY;
    at -= at == map->block_count;
    SnapBlock *block = map->blocks + at;
    size_t i = snap_find_in_block(map, block, entry->id);
    SnapEntry old = {.id = entry->id};
    if (i < block->count && block->entries[i].id == entry->id) {
        old = block->entries[i];
    } else if (!entry->row) {
        return SNAP_OK;
    } else if (block->count == SNAP_BLOCK) {
        if (!(block = snap_insert_block(map, at + 1))) return SNAP_NO_MEMORY;
        snap_move_entries(block, block - 1, SNAP_BLOCK / 2);
        return snap_swap(map, entry);
    }

    SnapEntry *place = block->entries + i;
    if (!old.row) memmove(place + 1, place, (block->count++ - i) * sizeof *place);
    if (entry->row) *place = *entry;
    else memmove(place, place + 1, (--block->count - i) * sizeof *place);
    map->count += (size_t)(!old.row - !entry->row);
    map->weight += (entry->row ? entry->row->weight : 0) - (old.row ? old.row->weight : 0);
    if (block->count) block->last_id = block->entries[block->count - 1].id;
    if (!entry->row && at && block[-1].count + block->count <= SNAP_BLOCK / 2)
        snap_move_entries(block - 1, block, block->count);
    if (!block->count) {
        PyMem_Free(block->entries);
        memmove(block, block + 1, (--map->block_count - at) * sizeof *block);
    }
    *entry = old;
    return SNAP_OK;
}

static void snap_clear_map(SnapMap *map) {
    for (size_t at = 0; at < map->block_count; at++) {
        for (uint32_t i = 0; i < map->blocks[at].count; i++)
            snap_drop_entry(map->blocks[at].entries + i);
        PyMem_Free(map->blocks[at].entries);
    }
    PyMem_Free(map->blocks);
    *map = (SnapMap){0};
}

/* Sorts by the top half of each number, and keeps the order of ties. `spare` is as long. */
static void snap_sort(uint64_t *numbers, uint64_t *spare, size_t count) {
    uint64_t varying = 0, *from = numbers, *to = spare;
    int sorted = 1;
    for (size_t i = 1; i < count; i++) {
        varying |= numbers[i] ^ numbers[0];
        sorted &= numbers[i - 1] >> 32 <= numbers[i] >> 32;
    }
    for (unsigned shift = 32; !sorted && shift < 64; shift += 8) {
        uint32_t mask = (1u << snap_width(varying >> shift & 255)) - 1, starts[256], total = 0;
        if (!mask) continue;
        memset(starts, 0, (mask + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++) starts[from[i] >> shift & mask]++;
        for (uint32_t digit = 0; digit <= mask; digit++) {
            total += starts[digit];
            starts[digit] = total - starts[digit];
        }
        for (size_t i = 0; i < count; i++) to[starts[from[i] >> shift & mask]++] = from[i];
        uint64_t *done = to;
        to = from, from = done;
    }
    if (from != numbers) memcpy(numbers, from, count * sizeof *numbers);
}

#endif
