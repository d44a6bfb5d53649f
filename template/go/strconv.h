/* strconv.h: literals and numbers as Go's strconv package reads and writes them. */
#pragma once
#include "support/buf.h"

/* Writes `s` between two `quote`s, escaping what cannot be printed, or all beyond ASCII. */
void strconv_quote(struct buf *out, struct str s, char quote, bool ascii_only);
/* Appends what a "literal" or `literal` stands for; false if it is malformed. */
bool strconv_unquote(struct buf *out, struct str literal);
/* Reads a 'c' literal. */
bool strconv_unquote_char(struct str literal, int32_t *out);

enum strconv_result { STRCONV_OK, STRCONV_SYNTAX, STRCONV_RANGE };

/* Base 0 follows a prefix (0x, 0o, 0b, 0) and allows underscores. As in Go, *out is 0 after
 * STRCONV_SYNTAX, and the nearest bound after STRCONV_RANGE. */
enum strconv_result strconv_parse_uint(struct str s, unsigned base, uint64_t *out);
enum strconv_result strconv_parse_int(struct str s, unsigned base, int64_t *out);
enum strconv_result strconv_parse_float(struct str s, double *out);

/* `magnitude` is finite and has no sign. `format` is one of "beEfgGxX". A `precision` of -1, for g
 * and x, is the fewest digits that read back the same. */
void strconv_format_float(struct buf *out, double magnitude, char format, int precision);

/* Go's int64(number) on amd64, where what does not fit becomes the lowest integer. */
int64_t strconv_truncate(double number);
