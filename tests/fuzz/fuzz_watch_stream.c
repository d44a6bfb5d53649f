/* A list or a watch gives the same objects however its bytes are split. */
#include "kube/stream.h"
#include "tests/fuzz/fuzz.h"

static void note_item(struct str text, void *arg)
{
    buf_add(arg, text);
    buf_add_char(arg, '\n');
}

static void note_event(struct str type, struct str object, void *arg)
{
    note_item(type, arg);
    note_item(object, arg);
}

static struct str piece_at(struct str text, size_t at, size_t step)
{
    return str_slice(text, at, MIN(at + step, text.len));
}

static void read_page(struct str text, size_t step, struct buf *out)
{
    CLEANUP(page_stream_free) struct page_stream page = { .on_item = note_item, .arg = out };
    struct err err;

    for (size_t at = 0; at < text.len; at += step) {
        if (page_stream_feed(&page, piece_at(text, at, step), &err) < 0)
            return;
    }
    if (page_stream_end(&page, &err) == 0)
        buf_format(out, "whole: %s %s", page.version, page.next);
}

static void read_events(struct str text, size_t step, struct buf *out)
{
    CLEANUP(event_stream_free) struct event_stream events = { .on_event = note_event, .arg = out };
    struct err err;

    for (size_t at = 0; at < text.len; at += step) {
        if (event_stream_feed(&events, piece_at(text, at, step), &err) < 0) {
            buf_add_text(out, err.text);
            return;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct str text = { (const char *)data, size };
    size_t step = 1;
    autobuf at_once = { 0 };
    autobuf in_pieces = { 0 };

    for (size_t i = 0; i < size; i++)
        step = 1 + (step + data[i]) % size;
    read_page(text, size, &at_once);
    read_events(text, size, &at_once);
    read_page(text, step, &in_pieces);
    read_events(text, step, &in_pieces);
    if (!str_equal(buf_str(&at_once), buf_str(&in_pieces)))
        abort();
    return 0;
}
