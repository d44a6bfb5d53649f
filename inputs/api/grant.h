/* grant.h: short-lived credentials, got once for all who need them and kept until they expire.
 * They are never part of an input's request, so a new one keeps caches and ETags. */
#pragma once
#include "inputs/api/exchange.h"
#include "inputs/api/query.h"

struct grant;
struct grant_wait;

struct grant_kind {
    const char *name;
    /* Ends in grant_ask(), grant_deliver() or grant_fail(). */
    void (*obtain)(struct grant *grant);
    /* Appends "Name: value" strings to `headers`. Only for a kind that a connection can name. */
    void (*authorize)(const json_t *credentials, const struct exchange_request *request,
                      const struct url *url, json_t *headers);
};

/* ---- For those who need credentials ---- */

/* Exactly one of the two is set, and it is borrowed. Runs once, from the loop, never from inside
 * the call that asked. The wait is freed afterwards. */
typedef void grant_fn(const json_t *credentials, const struct err *failure, void *arg);

/* Equal requests share a grant. Keeps a reference to `request`. */
struct grant_wait *grant_get(struct inputs *inputs, const struct grant_kind *kind,
                             const json_t *request, grant_fn *fn, void *arg);

/* Accepts NULL, and may be called from any callback but this wait's own. None follows. */
void grant_cancel(struct grant_wait *wait);

/* A server refused these credentials, as given to a grant_fn: the next to ask gets new ones. */
void grant_forget(struct inputs *inputs, const json_t *credentials);

/* ---- For a kind ---- */

const json_t *grant_request(const struct grant *grant);

/* `on_answer` ends as `obtain` does. `answer` is borrowed, and NULL for an absence that the layout
 * allows. If the query fails, so does the grant. */
void grant_ask(struct grant *grant, const struct query *query,
               void (*on_answer)(struct grant *grant, const json_t *answer));

/* Steals `credentials`, an object of strings. `expires` is in seconds since 1970; 0 is unknown. */
void grant_deliver(struct grant *grant, json_t *credentials, int64_t expires);
void grant_fail(struct grant *grant, const struct err *err);
