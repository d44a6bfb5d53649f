/* map.h: a hash table from byte strings to pointers. Zero is an empty map. */
#pragma once
#include "support/alloc.h"
#include "support/str.h"

struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

/* Frees the table, not the keys or values. */
void map_free(struct map *map);
#define automap CLEANUP(map_free) struct map

/* NULL if absent. */
void *map_get(const struct map *map, struct str key);

/* Borrows the bytes of `key` while the entry lasts; they usually live in `value`, which must not
 * be NULL. Returns the value that it replaced, or NULL. */
void *map_put(struct map *map, struct str key, void *value);

/* Returns the value that it removed, or NULL. */
void *map_remove(struct map *map, struct str key);

/* The next value, in no order, or NULL. `*cursor` starts at 0. The map must not change. */
void *map_next(const struct map *map, size_t *cursor);
#define map_foreach(map, value)                                                                    \
    for (size_t value##_cursor = 0; ((value) = map_next((map), &value##_cursor)) != NULL;)

/* The values, NULL-terminated, for the caller to free: for a walk that changes the map. */
NONNULL_RESULT void *map_values(const struct map *map);
