/* compressed.h: immutable text that is kept once, as interned.h's is, and compressed against a
 * similar text. The Applications of a set differ in a few words, so each takes a small part of its
 * length. Equal texts are one pointer. Any thread may call these. */
#pragma once
#include <stdatomic.h>

#include "support/buf.h"
#include "support/digest.h"

struct compressed {
    atomic_uint refs;
    uint32_t len; /* of the text */
    struct digest digest;
    struct compressed *dictionary; /* NULL if `stored` is the text itself */
    uint32_t stored_len;
    char stored[];
};

/* NULL for an empty text. `similar` may be NULL; the text is then stored as it is. */
struct compressed *compressed_of(struct str text, struct compressed *similar);

/* These accept NULL, which is the empty text. */
struct compressed *compressed_ref(struct compressed *compressed);
void compressed_unref(struct compressed *compressed);
/* The text, NUL-terminated. It lasts until `scratch` changes, or `compressed` is freed. */
struct str compressed_str(const struct compressed *compressed, struct buf *scratch);

static inline size_t compressed_len(const struct compressed *compressed)
{
    return compressed ? compressed->len : 0;
}

/* Makes `*slot` hold `text`; true if that is a change. */
bool compressed_update(struct compressed **slot, struct str text, struct compressed *similar);
