#include "inputs/api/pager.h"

#include "inputs/api/paging.h"
#include "inputs/api/reply.h"

#define MAX_PAGES 5000
#define MAX_ITEMS 250000
#define MAX_LIST_MIB 128

struct page {
    char *cursor; /* NULL for most first pages */
    char *etag;   /* NULL if the server gave none */
    json_t *content;
    enum next_page next;
    char *next_cursor;
};

struct pager {
    struct inputs *inputs;
    json_t *packed;
    struct query query;
    pager_fn *on_done;
    void *arg;

    /* Those before `index` are of this read, and the rest of an earlier one. */
    struct {
        struct page *items;
        size_t count;
        size_t capacity;
    } pages;

    struct exchange_options options;
    struct exchange *exchange;
    size_t index;
    size_t total; /* items so far, repeated ones included */
    size_t bytes; /* that they take */
    json_t *list; /* without the repeated ones */
    json_t *keys; /* of `list`, as a set */
};

static void on_page(struct exchange_result *result, void *arg);

static void clear_page(struct page *page)
{
    free(page->cursor);
    free(page->etag);
    free(page->next_cursor);
    json_decref(page->content);
    *page = (struct page){ 0 };
}

static void drop_pages_from(struct pager *pager, size_t index)
{
    while (pager->pages.count > index)
        clear_page(&pager->pages.items[--pager->pages.count]);
}

static void add_body(struct buf *out, const struct query *query, const char *cursor)
{
    if (json_is_string(query->body)) {
        buf_add(out, json_str(query->body));
        return;
    }
    json_auto_t *body = json_copy((json_t *)query->body);
    if (cursor)
        json_object_set_new(body, query->schema->paging->cursor_member,
                            json_from_str(str_of(cursor)));
    json_write(out, body);
}

static void ask_page(struct pager *pager, const char *cursor)
{
    const struct query *query = &pager->query;
    if (pager->index == pager->pages.count)
        VECTOR_PUSH(&pager->pages, (struct page){ 0 });

    struct page *page = &pager->pages.items[pager->index];
    if (!str_equal(str_of(page->cursor), str_of(cursor))) {
        clear_page(page);
        page->cursor = str_dup(str_of(cursor));
    }

    autobuf url = { 0 };
    autobuf body = { 0 };
    paging_add_url(&url, query->schema->paging, query->url, cursor);
    if (query->body)
        add_body(&body, query, cursor);

    struct exchange_request request = { .connection = query->connection,
                                        .url = buf_text(&url),
                                        .body = query->body ? buf_text(&body) : NULL,
                                        .target = query->target,
                                        .etag = query->body ? NULL : page->etag,
                                        .options = pager->options };
    pager->exchange = exchange_start(pager->inputs, &request, on_page, pager);
}

static void finish(struct pager *pager, const struct pager_result *result)
{
    json_decref(STEAL(pager->list));
    json_decref(STEAL(pager->keys));
    pager->on_done(result, pager->arg);
}

static void succeed(struct pager *pager, json_t *answer, size_t pages)
{
    struct pager_result result = { .answer = json_incref(answer), .pages = pages };
    drop_pages_from(pager, pages);
    finish(pager, &result);
}

static void fail(struct pager *pager, const struct exchange_result *cause)
{
    struct pager_result result = { .err = cause->err, .retry_after_ms = cause->retry_after_ms };
    autourl url = { 0 };
    struct err ignored;

    if (pager->index > 0)
        err_prepend(&result.err, "page %zu", pager->index + 1);
    if (pager->query.target)
        err_prepend(&result.err, "%s", pager->query.target);
    /* Not the whole URL, which may hold a password. */
    if (url_parse(pager->query.url, NULL, &url, &ignored) == 0)
        err_prepend(&result.err, "%s%s", url.origin, url.path);
    finish(pager, &result);
}

static bool is_absence(const struct reply_schema *schema, const struct http_reply *reply)
{
    if (!schema->is_absence || reply->status == 200 || reply->status == 304)
        return false;

    auto_error_reply error = error_reply_read(reply);
    return schema->is_absence(&error);
}

static int find_next(struct pager *pager, struct page *page, const struct exchange_result *result,
                     struct err *err)
{
    const struct paging *paging = pager->query.schema->paging;
    bool unchanged = result->reply->status == 304;
    if (!paging || (unchanged && !paging->in_headers))
        return 0;

    struct page_info info = { .reply = result->reply,
                              .url = result->url,
                              .body = reply_text(result->reply),
                              .number = pager->index + 1,
                              .count = json_array_size(page->content),
                              .first_count = json_array_size(pager->pages.items[0].content),
                              .total = pager->total + json_array_size(page->content) };
    autobuf cursor = { 0 };
    enum next_page next = paging_find_next(paging, &info, &cursor, err);
    if (next == NEXT_FAILED)
        return -1;

    /* A 304 need not repeat the paging headers, so it can only add to what is known. */
    if (!unchanged || next != NEXT_NONE || page->next == NEXT_NONE)
        page->next = next;
    else
        page->next = NEXT_POSSIBLE;
    free(page->next_cursor);
    page->next_cursor = buf_take(&cursor);
    return 0;
}

/* Brings `page` up to date. A failure is written to result->err, unless it is there already. */
static int read_page(struct pager *pager, struct page *page, struct exchange_result *result)
{
    const struct http_reply *reply = result->reply;
    struct err *err = &result->err;

    if (reply->status == 304 && page->etag)
        return find_next(pager, page, result, err);
    if (reply->status / 100 != 2)
        return -1;

    free(STEAL(page->etag));
    json_decref(STEAL(page->content));
    if (reply_schema_read(pager->query.schema, reply_text(reply), &page->content, err) < 0)
        return err_wrap(err, "malformed reply (HTTP %ld)", reply->status);
    if (find_next(pager, page, result, err) < 0)
        return -1;

    struct str etag = http_header(reply, "ETag");
    page->etag = etag.len > 0 ? str_dup(etag) : NULL;
    return 0;
}

bool pager_note_item(json_t *keys, const struct reply_schema *schema, const json_t *item)
{
    const json_t *identity = json_at(item, schema->fields->name);
    autobuf key = { 0 };

    json_write(&key, identity ? identity : item);
    if (json_object_get(keys, buf_text(&key)))
        return false;
    json_object_set_new(keys, buf_text(&key), json_true());
    return true;
}

/* An item shows twice if another is inserted before it between two requests. Counts the new. */
static size_t collect(struct pager *pager, const json_t *items)
{
    size_t before = json_array_size(pager->list);

    for (size_t i = 0; i < json_array_size(items); i++)
        if (pager_note_item(pager->keys, pager->query.schema, json_array_get(items, i)))
            json_array_append(pager->list, json_array_get(items, i));
    pager->total += json_array_size(items);
    pager->bytes += json_footprint(items);
    return json_array_size(pager->list) - before;
}

/* Takes in a page's items. 1 if another page follows, 0 if not. */
static int advance(struct pager *pager, const struct page *page, struct err *err)
{
    bool repeated = collect(pager, page->content) == 0 && json_array_size(page->content) > 0;

    if (pager->total > MAX_ITEMS)
        return err_set(err, "the list has more than %d items", MAX_ITEMS);
    if (pager->bytes > (size_t)MAX_LIST_MIB << 20)
        return err_set(err, "the list takes more than %d MiB", MAX_LIST_MIB);
    if (page->next == NEXT_NONE || (repeated && page->next == NEXT_POSSIBLE))
        return 0;
    if (repeated || str_equal(str_of(page->cursor), str_of(page->next_cursor)))
        return err_set(err, "the server repeats a page, so the list cannot be read to its end");
    if (pager->index + 1 >= MAX_PAGES)
        return err_set(err, "the list has more than %d pages", MAX_PAGES);
    return 1;
}

static void on_page(struct exchange_result *result, void *arg)
{
    struct pager *pager = arg;
    const struct reply_schema *schema = pager->query.schema;
    struct page *page = &pager->pages.items[pager->index];

    pager->exchange = NULL;
    if (result->reply && pager->index == 0 && is_absence(schema, result->reply)) {
        succeed(pager, json_null(), 0);
        return;
    }

    int more = result->reply ? read_page(pager, page, result) : -1;
    if (more == 0 && schema->paging) {
        more = advance(pager, page, &result->err);
        /* Pages are kept so that a later read can go on, but this list has no end to reach. */
        if (more < 0)
            drop_pages_from(pager, 0);
    }

    if (more < 0) {
        fail(pager, result);
    } else if (more == 0) {
        succeed(pager, schema->paging ? pager->list : page->content, pager->index + 1);
    } else {
        pager->index++;
        ask_page(pager, page->next_cursor);
    }
}

void pager_read(struct pager *pager, struct exchange_options options)
{
    const struct paging *paging = pager->query.schema->paging;

    pager->options = options;
    pager->index = 0;
    pager->total = 0;
    pager->bytes = 0;
    pager->list = json_array();
    pager->keys = json_object();
    ask_page(pager, paging ? paging->first_cursor : NULL);
}

struct pager *pager_open(struct inputs *inputs, const json_t *packed_query, pager_fn *on_done,
                         void *arg)
{
    struct pager *pager = xmalloc(sizeof(*pager));
    *pager = (struct pager){ .inputs = inputs,
                             .packed = json_share(packed_query),
                             .query = query_unpack(packed_query),
                             .on_done = on_done,
                             .arg = arg };
    return pager;
}

void pager_close(struct pager *pager)
{
    if (!pager)
        return;
    exchange_cancel(pager->exchange);
    drop_pages_from(pager, 0);
    free(pager->pages.items);
    json_decref(pager->list);
    json_decref(pager->keys);
    json_decref(pager->packed);
    free(pager);
}
