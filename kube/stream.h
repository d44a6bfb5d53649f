/* stream.h: takes the API server's replies apart as their bytes arrive, holding little more than
 * one object. Set a struct's first group of members, and leave the rest zero. After a failure, a
 * stream can only be freed. */
#pragma once
#include "support/buf.h"
#include "support/err.h"

/* One page of a list. */
struct page_stream {
    void (*on_item)(struct str text, void *arg);
    void *arg;
    size_t batch_bytes; /* the least to gather before scanning */

    /* From the page's metadata; NULL until that has passed. */
    char *version;
    char *next;

    struct buf held;
    size_t scan_at; /* how much to hold before scanning again */
    enum { PAGE_START, PAGE_MEMBERS, PAGE_ITEMS, PAGE_END } place;
    bool after_value;
    bool has_items;
};

int page_stream_feed(struct page_stream *page, struct str piece, struct err *err);
/* Hands over the last items, and fails unless the page was whole. */
int page_stream_end(struct page_stream *page, struct err *err);
void page_stream_free(struct page_stream *page);

/* The events of a watch, one to a line. */
struct event_stream {
    void (*on_event)(struct str type, struct str object, void *arg);
    void *arg;

    struct buf held; /* the start of a line */
};

int event_stream_feed(struct event_stream *events, struct str piece, struct err *err);
void event_stream_free(struct event_stream *events);
