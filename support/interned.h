/* interned.h: immutable text that is kept once, however many hold it: equal texts are one copy. Any
 * thread may call these. */
#pragma once
#include <stdatomic.h>

#include "support/alloc.h"
#include "support/str.h"

struct interned {
    atomic_uint refs;
    uint32_t len;
    char text[];
};

struct interned *interned_of(struct str text);

static inline struct interned *interned_ref(struct interned *interned)
{
    interned->refs++;
    return interned;
}

/* Accepts NULL. */
void interned_unref(struct interned *interned);

/* NULL is empty. */
static inline struct str interned_str(const struct interned *interned)
{
    return interned ? (struct str){ interned->text, interned->len } : STR("");
}

/* Makes `*slot` hold `text`; true if that is a change. */
static inline bool interned_update(struct interned **slot, struct str text)
{
    if (str_equal(interned_str(*slot), text))
        return false;
    interned_unref(*slot);
    *slot = text.len ? interned_of(text) : NULL;
    return true;
}
