/* err.h: an error message that gains its address on the way up. */
#pragma once
#include "support/alloc.h"
#include "support/str.h"

struct err {
    char text[1024];
};

/* States the fault, and gives -1. */
#define err_set(err, ...) (err_write((err), __VA_ARGS__), err_failure())
/* Prepends a place and ": ", and gives -1. When the text is full, its middle is cut. */
#define err_wrap(err, ...) (err_prepend((err), __VA_ARGS__), err_failure())

/* Prepends the line and column of `offset` in `source`, and gives -1. */
#define err_locate(err, source, offset)                                                            \
    (err_prepend_place((err), (source), (offset)), err_failure())

PRINTF(2, 3) void err_write(struct err *err, const char *format, ...);
PRINTF(2, 3) void err_prepend(struct err *err, const char *format, ...);
void err_prepend_place(struct err *err, struct str source, size_t offset);

/* Inline, so that compilers and analysers see the -1. */
static inline int err_failure(void)
{
    return -1;
}
