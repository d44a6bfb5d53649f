#include "support/yaml/source.h"

#include "support/scan.h"
#include "support/utf8.h"

#define BOM 0xFEFF
#define MAX_TAG_DIRECTIVE_BYTES 1024

enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG, UTF32 };

/* Without a BOM, the NUL bytes of the first character tell, as the YAML specification has it. */
static enum encoding detect_encoding(struct str text)
{
    if (text.len < 2)
        return UTF8;
    bool little = str_has_prefix(text, STR("\xFF\xFE")) || (text.ptr[0] && !text.ptr[1]);
    if (str_has_prefix(text, STR("\0\0")) ||
        (little && text.len >= 4 && !text.ptr[2] && !text.ptr[3]))
        return UTF32;
    if (little)
        return UTF16_LITTLE;
    return str_has_prefix(text, STR("\xFE\xFF")) || !text.ptr[0] ? UTF16_BIG : UTF8;
}

static int32_t unit_at(struct str text, size_t at, enum encoding encoding)
{
    const unsigned char *bytes = (const unsigned char *)text.ptr + at;

    if (at + 2 > text.len)
        return -1;
    return encoding == UTF16_BIG ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0];
}

static bool at_line_start(const struct buf *out)
{
    return out->len == 0 || out->data[out->len - 1] == '\n';
}

static int decode_utf16(struct buf *out, struct str text, enum encoding encoding, struct err *err)
{
    for (size_t at = 0; at < text.len; at += 2) {
        int32_t code_point = unit_at(text, at, encoding);
        int32_t next = unit_at(text, at + 2, encoding);

        if ((code_point & ~0x3FF) == 0xD800 && (next & ~0x3FF) == 0xDC00) {
            code_point = 0x10000 + ((code_point & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        } else if (code_point < 0 || (code_point & ~0x7FF) == 0xD800) {
            err_write(err, "the text starts as UTF-16, but this is half a character");
            return source_locate(err, source_place_at(buf_str(out), out->len));
        }
        if (code_point != BOM || !at_line_start(out))
            utf8_encode(out, code_point);
    }
    return 0;
}

static void copy_without_boms(struct buf *out, struct str text)
{
    const struct str bom = STR("\xEF\xBB\xBF");

    for (ptrdiff_t at; (at = str_find(text, bom)) >= 0;) {
        buf_add(out, str_slice(text, 0, (size_t)at));
        if (!at_line_start(out))
            buf_add(out, bom);
        text = str_slice(text, (size_t)at + bom.len, text.len);
    }
    buf_add(out, text);
}

int source_decode(struct buf *out, struct str text, struct err *err)
{
    enum encoding encoding = detect_encoding(text);

    if (encoding == UTF32)
        return err_set(err, "line 1, column 1: this is UTF-32 or not text; save it as UTF-8");
    if (encoding != UTF8)
        return decode_utf16(out, text, encoding, err);
    copy_without_boms(out, text);
    return 0;
}

/* The length of the line break at `at`, or 0. These are the breaks that libyaml counts. */
static size_t break_length(struct str source, size_t at)
{
    static const char *const breaks[] = { "\r\n", "\n", "\r", "\xC2\x85", "\u2028", "\u2029" };

    for (size_t i = 0; i < COUNT(breaks); i++) {
        if (source.ptr[at] == breaks[i][0] &&
            str_has_prefix(str_slice(source, at, source.len), str_of(breaks[i])))
            return strlen(breaks[i]);
    }
    return 0;
}

struct str source_from_line(struct str source, size_t line)
{
    size_t at = line == 0 ? source.len : 0;

    while (line > 1 && at < source.len) {
        size_t length = break_length(source, at);

        line -= length > 0;
        at += MAX(length, 1);
    }
    return str_slice(source, at, source.len);
}

struct str source_line(struct str source, size_t line)
{
    struct str rest = source_from_line(source, line);
    size_t end = 0;

    while (end < rest.len && break_length(rest, end) == 0)
        end++;
    return str_slice(rest, 0, end);
}

int source_check_directives(struct str source, struct err *err)
{
    size_t total = 0;

    for (struct str rest = source; str_find(rest, STR("%TAG")) >= 0;) {
        size_t at = (size_t)(rest.ptr - source.ptr + str_find(rest, STR("%TAG")));
        struct str line = source_line(str_slice(source, at, source.len), 1);

        /* The last byte of each kind of line break. */
        if (at == 0 || char_in(source.ptr[at - 1], "\n\r\x85\xA8\xA9"))
            total += line.len;
        if (total > MAX_TAG_DIRECTIVE_BYTES) {
            err_write(err, "%%TAG directives have at most %d bytes", MAX_TAG_DIRECTIVE_BYTES);
            return source_locate(err, source_place_at(source, at));
        }
        rest = str_slice(source, at + line.len, source.len);
    }
    return 0;
}

struct yaml_place source_place_at(struct str source, size_t offset)
{
    struct yaml_place place = { 1, 1 };

    for (size_t at = 0; at < MIN(offset, source.len);) {
        size_t length = break_length(source, at);

        if (length > 0)
            place = (struct yaml_place){ place.line + 1, 1 };
        else if ((source.ptr[at] & 0xC0) != 0x80)
            place.column++;
        at += MAX(length, 1);
    }
    return place;
}

int source_locate(struct err *err, struct yaml_place place)
{
    return err_wrap(err, "line %zu, column %zu", place.line, place.column);
}
