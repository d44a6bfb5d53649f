/* arena.h: many allocations with one lifetime. Zero is an empty arena. */
#pragma once
#include "support/buf.h"

struct arena {
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
    size_t used; /* bytes handed out: what a memory limit is checked against */
};

/* Frees everything; the arena can be used again. */
void arena_free(struct arena *arena);
#define autoarena CLEANUP(arena_free) struct arena

/* As arena_free(), but keeps one block for the next round. */
void arena_reset(struct arena *arena);

/* Zeroed, and aligned for pointers and doubles. */
NONNULL_RESULT void *arena_alloc(struct arena *arena, size_t size);
NONNULL_RESULT void *arena_array(struct arena *arena, size_t count, size_t item_size);

/* These three results are NUL-terminated. */
struct str arena_copy(struct arena *arena, struct str s);
/* Moves the text into the arena, with no second copy of a long one, and leaves `buf` empty. */
struct str arena_take(struct arena *arena, struct buf *buf);
PRINTF(2, 3) struct str arena_format(struct arena *arena, const char *format, ...);

/* Calls fn(arg) when the arena is reset or freed, latest first. */
void arena_defer(struct arena *arena, void (*fn)(void *), void *arg);
