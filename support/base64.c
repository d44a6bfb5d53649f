#include "support/base64.h"

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
static const char standard[] = LETTERS_AND_DIGITS "+/";

static void encode(struct buf *out, struct str data, const char *alphabet, bool pad)
{
    for (size_t at = 0; at < data.len; at += 3) {
        size_t count = MIN(data.len - at, 3);
        uint32_t bits = 0;

        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(unsigned char)data.ptr[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++)
            buf_add_char(out, alphabet[(bits >> (18 - 6 * i)) & 63]);
        if (pad)
            buf_add(out, (struct str){ "==", 3 - count });
    }
}

void base64_encode(struct buf *out, struct str data)
{
    encode(out, data, standard, true);
}

void base64_encode_url(struct buf *out, struct str data)
{
    encode(out, data, LETTERS_AND_DIGITS "-_", false);
}

ptrdiff_t base64_decode(struct buf *out, struct str text)
{
    uint32_t bits = 0;
    size_t count = 0; /* of characters in this group of four */
    size_t padding = 0;

    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at];
        const char *digit = c ? strchr(standard, c) : NULL;

        if (c == '\r' || c == '\n')
            continue;
        if (c == '=' && count >= 2)
            padding++;
        else if (!digit || padding)
            return (ptrdiff_t)(padding == 1 && count == 3 ? at - 1 : at);
        bits = bits << 6 | (digit ? digit - standard : 0);
        if (++count == 4) {
            for (size_t i = 0; i < 3 - padding; i++)
                buf_add_char(out, (char)(bits >> (16 - 8 * i)));
            count = 0;
        }
    }
    return count ? (ptrdiff_t)(padding ? text.len : text.len - count) : -1;
}
