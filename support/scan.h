/* scan.h: takes pieces off the front of a text, for small parsers. */
#pragma once
#include "support/str.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static inline bool char_in(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

/* Takes `count` bytes, which must be there. */
static inline struct str scan_bytes(struct str *rest, size_t count)
{
    struct str taken = str_slice(*rest, 0, count);

    *rest = str_slice(*rest, count, rest->len);
    return taken;
}

/* Whether the next byte is in `set`. */
static inline bool scan_sees(struct str rest, const char *set)
{
    return rest.len > 0 && char_in(rest.ptr[0], set);
}

/* Takes the next byte if it is in `set`. */
static inline bool scan_one(struct str *rest, const char *set)
{
    return scan_bytes(rest, scan_sees(*rest, set)).len > 0;
}

/* Takes bytes while they are in `set`. */
static inline struct str scan_run(struct str *rest, const char *set)
{
    size_t count = 0;

    while (count < rest->len && char_in(rest->ptr[count], set))
        count++;
    return scan_bytes(rest, count);
}

/* Takes bytes while they are not in `set`. */
static inline struct str scan_until(struct str *rest, const char *set)
{
    size_t count = 0;

    while (count < rest->len && !char_in(rest->ptr[count], set))
        count++;
    return scan_bytes(rest, count);
}

/* Takes `prefix` if the text starts with it. */
static inline bool scan_prefix(struct str *rest, const char *prefix)
{
    if (!str_has_prefix(*rest, str_of(prefix)))
        return false;
    scan_bytes(rest, strlen(prefix));
    return true;
}

/* Whether any byte of `text` is in `set`. */
static inline bool scan_finds(struct str text, const char *set)
{
    scan_until(&text, set);
    return text.len > 0;
}
