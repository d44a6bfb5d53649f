/* translate.h: rewrites an RE2 pattern for PCRE2, refusing whatever RE2 refuses.
 *
 * The result has a callout wherever two paths through the pattern join. What can follow such a
 * point depends only on the place in the subject, so the matcher gives up a path that reaches one
 * at a place where it has been before. That keeps RE2's promise that `(a+)+$` is quick. Joins are
 * numbered from 1; callout 0 only counts work. */
#pragma once
#include "support/buf.h"
#include "support/err.h"

struct group_name {
    struct str name; /* in the RE2 pattern */
    size_t group;
};

struct translation {
    struct buf pattern;
    bool too_deep; /* the fault is our limit, not the syntax */
    unsigned joins;
    unsigned longest_count; /* the highest n of any x{n} */
    size_t folded;          /* the code points whose other case PCRE2 must look up */
    struct {
        struct group_name *items;
        size_t count;
        size_t capacity;
    } names;
};

/* `out` starts as zero, and is freed whatever the result. */
int regex_translate(struct str pattern, struct translation *out, struct err *err);
void translation_free(struct translation *translation);
