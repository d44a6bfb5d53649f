#include "kube/stream.h"

#include "support/bounds.h"
#include "support/json_scan.h"
#include "support/scan.h"

#define SPACE " \t\r\n"

/* Each take_*() moves `*rest` past one part, or returns false if that is not there in full. What is
 * malformed looks the same, and shows when the page ends or too much is held. */

static bool take_char(struct str *rest, const char *c)
{
    scan_run(rest, SPACE);
    return scan_one(rest, c);
}

/* Something always follows a value; without it, a number might have more digits to come. */
static bool take_value(struct str *rest, struct str *value)
{
    scan_run(rest, SPACE);
    size_t len = json_scan_length(*rest);
    if (len == 0 || len == rest->len)
        return false;
    *value = scan_bytes(rest, len);
    return true;
}

static void keep_text(char **kept, struct str metadata, const char *key)
{
    json_auto_t *value = NULL;
    struct err ignored;

    json_parse(json_scan_at(metadata, key), &value, &ignored);
    free(*kept);
    *kept = xstrdup(json_text(value));
}

static bool take_member(struct page_stream *page, struct str *rest)
{
    struct str key;
    struct str value;

    if (take_char(rest, "}")) {
        page->place = PAGE_END;
        return true;
    }
    if ((page->after_value && !take_char(rest, ",")) || !take_value(rest, &key) ||
        !take_char(rest, ":"))
        return false;
    if (str_is(key, "\"items\"") && take_char(rest, "[")) {
        page->place = PAGE_ITEMS;
        page->has_items = true;
        page->after_value = false;
        return true;
    }
    if (!take_value(rest, &value))
        return false;
    if (str_is(key, "\"items\"")) {
        page->has_items = str_is(value, "null");
    } else if (str_is(key, "\"metadata\"")) {
        keep_text(&page->version, value, "resourceVersion");
        keep_text(&page->next, value, "continue");
    }
    page->after_value = true;
    return true;
}

static bool take_item(struct page_stream *page, struct str *rest)
{
    struct str item;

    if (take_char(rest, "]"))
        page->place = PAGE_MEMBERS;
    else if ((!page->after_value || take_char(rest, ",")) && take_value(rest, &item) &&
             item.ptr[0] == '{')
        page->on_item(item, page->arg);
    else
        return false;
    page->after_value = true;
    return true;
}

static bool take_part(struct page_stream *page, struct str *rest)
{
    if (page->place == PAGE_MEMBERS)
        return take_member(page, rest);
    if (page->place == PAGE_ITEMS)
        return take_item(page, rest);
    if (page->place == PAGE_END || !take_char(rest, "{"))
        return false;
    page->place = PAGE_MEMBERS;
    return true;
}

static void scan_page(struct page_stream *page)
{
    struct str rest = buf_str(&page->held);
    size_t left = rest.len;

    while (take_part(page, &rest))
        left = rest.len;
    buf_consume(&page->held, page->held.len - left);
    page->scan_at = 2 * left;
}

int page_stream_feed(struct page_stream *page, struct str piece, struct err *err)
{
    buf_add(&page->held, piece);
    if (page->held.len >= MAX(page->batch_bytes, MIN(page->scan_at, MAX_BODY_BYTES)))
        scan_page(page);
    if (page->held.len >= MAX_BODY_BYTES)
        return err_set(err, "the list is malformed, or holds an object larger than 64 MiB");
    return 0;
}

int page_stream_end(struct page_stream *page, struct err *err)
{
    scan_page(page);
    if (page->place != PAGE_END || str_trim(buf_str(&page->held)).len > 0)
        return err_set(err, "the list is cut off or malformed");
    if (!page->has_items || !page->version)
        return err_set(err, "the reply is not a list");
    return 0;
}

void page_stream_free(struct page_stream *page)
{
    buf_free(&page->held);
    free(page->version);
    free(page->next);
    *page = (struct page_stream){ 0 };
}

static int read_event(struct event_stream *events, struct str line, struct err *err)
{
    struct json_scan scan = json_scan_start(line);
    struct str type = { 0 };
    struct str object = { 0 };
    struct str key;
    struct str value;

    while (json_scan_member(&scan, &key, &value)) {
        if (str_is(key, "type"))
            type = json_scan_unquote(value);
        else if (str_is(key, "object"))
            object = value;
    }
    if (scan.malformed || type.len == 0 || !str_has_prefix(object, STR("{")))
        return err_set(err, "the server sent something that is not a watch event");
    events->on_event(type, object, events->arg);
    return 0;
}

int event_stream_feed(struct event_stream *events, struct str piece, struct err *err)
{
    const char *newline;

    while (piece.len > 0 && (newline = memchr(piece.ptr, '\n', piece.len)) != NULL) {
        struct str line = str_slice(piece, 0, (size_t)(newline - piece.ptr));
        autobuf joined = events->held;

        events->held = (struct buf){ 0 };
        piece = str_slice(piece, line.len + 1, piece.len);
        if (joined.len > 0) {
            buf_add(&joined, line);
            line = buf_str(&joined);
        }
        line = str_trim(line);
        if (line.len > 0 && read_event(events, line, err) < 0)
            return -1;
    }
    if (events->held.len + piece.len > MAX_BODY_BYTES)
        return err_set(err, "a watch event is larger than 64 MiB");
    if (piece.len > 0)
        buf_add(&events->held, piece);
    return 0;
}

void event_stream_free(struct event_stream *events)
{
    buf_free(&events->held);
    *events = (struct event_stream){ 0 };
}
