/* names.h: any text, made fit for the name of a Kubernetes object. Each call appends to `out`. */
#pragma once
#include "support/buf.h"

/* The function `normalize`: lower case, with "-" for each code point outside [-a-z0-9.], cut to
 * 253 bytes, and with no "-" or "." at either end. */
void name_normalize(struct buf *out, struct str text);

/* A pull request's `branch_slug`: transliterated to ASCII, with "-" between words, and cut between
 * words to 50 bytes. */
void name_branch_slug(struct buf *out, struct str branch);

/* The function `slugify`. If `between_words`, a `limit` of 0 or less is none; if not, the text is
 * cut first, and `limit` must not be negative. */
void name_slugify(struct buf *out, struct str text, int64_t limit, bool between_words);
