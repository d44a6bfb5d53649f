#include "support/err.h"

#include <stdarg.h>

#include "support/utf8.h"

static bool continues_character(char c)
{
    return ((unsigned char)c & 0xC0) == 0x80;
}

/* The place is at the start and the cause at the end, so a long text loses its middle. */
static void store(struct err *err, const struct buf *text)
{
    static const struct str gap = { " ... ", 5 };
    autobuf cut = { 0 };

    if (text->len >= sizeof(err->text)) {
        size_t head = (sizeof(err->text) - gap.len - 1) / 2;
        size_t tail = text->len - head;

        while (head > 0 && continues_character(text->data[head]))
            head--;
        while (continues_character(text->data[tail]))
            tail++;
        buf_add(&cut, str_slice(buf_str(text), 0, head));
        buf_add(&cut, gap);
        buf_add(&cut, str_slice(buf_str(text), tail, text->len));
        text = &cut;
    }
    memcpy(err->text, buf_text(text), text->len + 1);
}

void err_write(struct err *err, const char *format, ...)
{
    autobuf text = { 0 };
    va_list args;

    va_start(args, format);
    buf_vformat(&text, format, args);
    va_end(args);
    store(err, &text);
}

void err_prepend(struct err *err, const char *format, ...)
{
    autobuf text = { 0 };
    va_list args;

    va_start(args, format);
    buf_vformat(&text, format, args);
    va_end(args);
    buf_format(&text, ": %s", err->text);
    store(err, &text);
}

void err_prepend_place(struct err *err, struct str source, size_t offset)
{
    struct str before = str_slice(source, 0, offset);
    struct str last = STR("");
    size_t lines = 0;

    for (struct str line; str_split(&before, '\n', &line); lines++)
        last = line;
    err_prepend(err, "line %zu, column %zu", lines, utf8_count(last) + 1);
}
