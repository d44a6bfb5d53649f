#include "support/utf8.h"

#include <utf8proc.h>

size_t utf8_decode(struct str s, int32_t *code_point)
{
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)s.ptr, (utf8proc_ssize_t)MIN(s.len, 4), code_point);

    if (length > 0)
        return length;
    *code_point = UTF8_REPLACEMENT;
    return 1;
}

void utf8_encode(struct buf *out, int32_t code_point)
{
    if (!utf8proc_codepoint_valid(code_point))
        code_point = UTF8_REPLACEMENT;
    buf_advance(out, utf8proc_encode_char(code_point, (uint8_t *)buf_reserve(out, 4)));
}

bool utf8_is_valid(struct str s)
{
    for (size_t at = 0, length = 1; at < s.len; at += length) {
        int32_t code_point = 0;

        length = 1;
        if ((unsigned char)s.ptr[at] >= 0x80 &&
            (length = utf8_decode(str_slice(s, at, s.len), &code_point)) == 1)
            return false;
    }
    return true;
}
