/* str.h: a borrowed run of bytes. It may hold NUL and need not end in one. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct str {
    const char *ptr;
    size_t len;
};

#define STR(literal) ((struct str){ "" literal, sizeof(literal) - 1 })
/* For "%.*s". */
#define STR_ARG(s) (int)(s).len, (s).ptr ? (s).ptr : ""

/* NULL is the empty string. */
static inline struct str str_of(const char *text)
{
    return (struct str){ text ? text : "", text ? strlen(text) : 0 };
}

/* `fallback` if `text` is NULL or empty. */
static inline const char *text_or(const char *text, const char *fallback)
{
    return text && *text ? text : fallback;
}

static inline struct str str_slice(struct str s, size_t from, size_t to)
{
    return (struct str){ from ? s.ptr + from : s.ptr, to - from };
}

static inline bool str_equal(struct str a, struct str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool str_is(struct str s, const char *text)
{
    return str_equal(s, str_of(text));
}

/* Bytewise order, as strcmp. */
int str_compare(struct str a, struct str b);
/* Equal but for ASCII case. */
bool str_equal_fold(struct str a, struct str b);
bool str_has_prefix(struct str s, struct str prefix);
bool str_has_suffix(struct str s, struct str suffix);
/* The offset of the first `needle`, or -1. */
ptrdiff_t str_find(struct str s, struct str needle);
/* The offset of the last `c`, or -1. */
ptrdiff_t str_find_last(struct str s, char c);
/* Without ASCII white space at either end. */
struct str str_trim(struct str s);
/* Without any `c` at its end. */
struct str str_trim_end(struct str s, char c);

/* Moves the text up to the next `separator` from `*rest` to `*part`; false when none is left.
 * "a,,b" gives "a", "" and "b"; "" gives "". */
bool str_split(struct str *rest, char separator, struct str *part);

/* Reads all of `s` as a decimal integer with an optional sign. */
bool str_to_int(struct str s, int64_t *out);
/* As Go's ParseBool: 1, t, T, true, True or TRUE, and the like for false. */
bool str_to_bool(struct str s, bool *out);

/* A NUL-terminated copy for the caller to free. */
char *str_dup(struct str s);
/* Puts the ASCII letters of `text` in lower case, and returns it. */
char *text_lower(char *text);
