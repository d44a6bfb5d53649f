/* buf.h: a growing byte buffer, always NUL-terminated once written. Zero is empty. */
#pragma once
#include <stdarg.h>

#include "support/alloc.h"
#include "support/str.h"

struct buf {
    char *data;
    size_t len;
    size_t capacity;
    size_t limit; /* if set, what would go past it is dropped; ask buf_is_full() afterwards */
};

void buf_free(struct buf *buf);
#define autobuf CLEANUP(buf_free) struct buf

/* Whether it has reached its limit, so that its text may be cut short. */
static inline bool buf_is_full(const struct buf *buf)
{
    return buf->limit && buf->len == buf->limit;
}

/* Makes room for `extra` more bytes and returns where they go; buf_advance() keeps them. */
NONNULL_RESULT char *buf_reserve(struct buf *buf, size_t extra);
void buf_advance(struct buf *buf, size_t count);

void buf_add(struct buf *buf, struct str s);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char c);
PRINTF(2, 3) void buf_format(struct buf *buf, const char *format, ...);
PRINTF(2, 0) void buf_vformat(struct buf *buf, const char *format, va_list args);

/* Percent-encodes all but letters, digits, "-._~" and the characters of `keep`. */
void buf_add_url_escaped(struct buf *buf, struct str s, const char *keep);

/* Appends name=value to a URL's query, or to a form's body. Only `value` is escaped. */
void buf_add_query(struct buf *url, const char *name, struct str value);
void buf_add_form_field(struct buf *form, const char *name, struct str value);
/* Appends `text`, with *** in place of each of `secrets` that is not empty. */
void buf_add_redacted(struct buf *buf, struct str text, const struct str *secrets, size_t count);
/* Two lower-case digits for each byte. */
void buf_add_hex(struct buf *buf, const void *bytes, size_t count);
void buf_truncate(struct buf *buf, size_t len);
/* Removes the first `count` bytes. */
void buf_consume(struct buf *buf, size_t count);

/* Both are valid until the next write. */
static inline const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

static inline struct str buf_str(const struct buf *buf)
{
    return (struct str){ buf_text(buf), buf->len };
}

/* Hands the text to the caller to free, leaving `buf` empty. */
NONNULL_RESULT char *buf_take(struct buf *buf);
