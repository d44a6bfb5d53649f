/* blob.h: immutable text that is kept once, however many hold it: equal texts are one blob. So an
 * Application that is as its set wants it costs the memory of one copy. Any thread may call these.
 */
#pragma once
#include <stdatomic.h>

#include "support/alloc.h"
#include "support/str.h"

struct blob {
    atomic_uint holders;
    uint32_t len;
    char text[];
};

struct blob *blob_of(struct str text);

static inline struct blob *blob_hold(struct blob *blob)
{
    blob->holders++;
    return blob;
}

/* Accepts NULL. */
void blob_drop(struct blob *blob);

/* NULL is empty. */
static inline struct str blob_str(const struct blob *blob)
{
    return blob ? (struct str){ blob->text, blob->len } : STR("");
}

/* Makes `*slot` hold `text`; true if that is a change. */
static inline bool blob_update(struct blob **slot, struct str text)
{
    if (str_equal(blob_str(*slot), text))
        return false;
    blob_drop(*slot);
    *slot = text.len ? blob_of(text) : NULL;
    return true;
}
