/* blob.h: immutable text that is kept once, however many hold it. Threads may share one. */
#pragma once
#include <stdatomic.h>

#include "support/alloc.h"
#include "support/str.h"

struct blob {
    atomic_uint holders;
    uint32_t len;
    char text[];
};

static inline struct blob *blob_of(struct str text)
{
    struct blob *blob = xmalloc(sizeof(*blob) + text.len + 1);

    atomic_init(&blob->holders, 1);
    blob->len = text.len;
    if (text.len)
        memcpy(blob->text, text.ptr, text.len);
    blob->text[text.len] = '\0';
    return blob;
}

static inline struct blob *blob_hold(struct blob *blob)
{
    blob->holders++;
    return blob;
}

/* Accepts NULL. */
static inline void blob_drop(struct blob *blob)
{
    if (blob && --blob->holders == 0)
        free(blob);
}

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

/* Whether the two are equal. If so, `*slot` gives up its copy and shares the other. */
static inline bool blob_share_if_equal(struct blob **slot, struct blob *other)
{
    if (*slot == other)
        return true;
    if (!other || !str_equal(blob_str(*slot), blob_str(other)))
        return false;
    blob_drop(*slot);
    *slot = blob_hold(other);
    return true;
}
