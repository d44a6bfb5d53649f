/* base64.h: RFC 4648 base64. */
#pragma once
#include "support/buf.h"

void base64_encode(struct buf *out, struct str data);
/* The URL alphabet, without padding, as JWTs have it. */
void base64_encode_url(struct buf *out, struct str data);

/* Wants padding, and skips CR and LF. Returns -1, or the offset of the first byte that is wrong. */
ptrdiff_t base64_decode(struct buf *out, struct str text);
