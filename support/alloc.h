/* alloc.h: heap allocation that aborts on exhaustion, and scoped cleanup. */
#pragma once
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, as qsort() wants. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define UNUSED __attribute__((unused))
#define PRINTF(format_at, first) __attribute__((format(printf, format_at, first)))
#define CLEANUP(fn) __attribute__((cleanup(fn)))
#define NONNULL_RESULT __attribute__((returns_nonnull))

NONNULL_RESULT void *xmalloc(size_t size);
NONNULL_RESULT void *xcalloc(size_t count, size_t size);
NONNULL_RESULT void *xrealloc(void *p, size_t size);
NONNULL_RESULT char *xstrdup(const char *text);
NONNULL_RESULT PRINTF(1, 2) char *xformat(const char *format, ...);

/* Returns `items`, moved if need be, with room for `needed` of them. */
NONNULL_RESULT void *xgrow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Appends to a struct that has `items`, `count` and `capacity`. */
#define VECTOR_PUSH(vector, item)                                                                  \
    do {                                                                                           \
        (vector)->items = xgrow((vector)->items, &(vector)->capacity, (vector)->count + 1,         \
                                sizeof(__typeof__((vector)->items[0])));                           \
        (vector)->items[(vector)->count++] = (item);                                               \
    } while (0)

static inline void free_indirect(void *p)
{
    free(*(void **)p);
}
#define autofree CLEANUP(free_indirect)

/* Takes a pointer out of a cleanup variable, leaving NULL. */
#define STEAL(variable) ((__typeof__(variable))steal_pointer(&(variable)))
static inline void *steal_pointer(void *p)
{
    void *taken = *(void **)p;
    *(void **)p = NULL;
    return taken;
}
