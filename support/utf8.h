/* utf8.h: code points in text that may be malformed. */
#pragma once
#include "support/buf.h"

#define UTF8_REPLACEMENT 0xFFFD

/* Decodes the first code point of non-empty `s` and returns its length. As in Go, a malformed
 * byte is U+FFFD with length 1. */
size_t utf8_decode(struct str s, int32_t *code_point);
/* What is no valid code point is written as U+FFFD. */
void utf8_encode(struct buf *out, int32_t code_point);
bool utf8_is_valid(struct str s);
