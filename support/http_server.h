/* http_server.h: a small HTTP server on the loop. */
#pragma once
#include <uv.h>

#include "support/buf.h"
#include "support/err.h"

struct http_server;

struct http_exchange {
    const char *method;
    const char *path;
    struct str body; /* one past MAX_BODY_BYTES is refused with 413 before the handler runs */
    void *connection;

    /* For the handler to fill in. */
    unsigned status;          /* starts as 200 */
    const char *content_type; /* starts as plain text */
    struct buf reply;
};

typedef void http_handler_fn(struct http_exchange *exchange, void *arg);

/* `address` is "host:port", "[v6]:port" or ":port". Port 0 takes a free one. */
int http_server_open(uv_loop_t *loop, const char *address, http_handler_fn *handler, void *arg,
                     struct http_server **out, struct err *err);
/* Accepts NULL. Not to be called from the handler. */
void http_server_close(struct http_server *server);
int http_server_port(const struct http_server *server);

/* NULL if the request has no such header. */
const char *http_exchange_header(const struct http_exchange *exchange, const char *name);
