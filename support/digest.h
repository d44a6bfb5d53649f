/* digest.h: SHA-256 fingerprints, to tell whether two things are equal without keeping both. */
#pragma once
#include <jansson.h>

#include "support/str.h"

struct digest {
    char bytes[16];
};

struct digest_hex {
    char text[33];
};

struct digest digest_of(struct str data);
/* The order of an object's members does not count. NULL counts as null. */
struct digest digest_of_json(const json_t *json);
/* A digest of both, in this order. */
struct digest digest_join(struct digest a, struct digest b);
struct digest_hex digest_hex(struct digest digest);

static inline struct str digest_str(const struct digest *digest)
{
    return (struct str){ digest->bytes, sizeof(digest->bytes) };
}

static inline bool digest_equal(struct digest a, struct digest b)
{
    return memcmp(a.bytes, b.bytes, sizeof(a.bytes)) == 0;
}
