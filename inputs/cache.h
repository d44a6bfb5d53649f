/* cache.h: the entries of the input cache. Private to snapshot.c, retained.c and cache.c, which
 * also implements inputs.h and input_kind.h. */
#pragma once
#include <sys/queue.h>

#include "inputs/input_kind.h"
#include "support/digest.h"
#include "support/map.h"

/* The outcome of a fetch. */
struct result {
    json_t *value; /* NULL for a failure, and before the first fetch has ended */
    char *failure;
    struct digest digest;
    size_t bytes;        /* that `value` takes, roughly */
    uint64_t started_at; /* when its fetch began */
    uint64_t retry_at;   /* for a failure */
    bool is_throttled;   /* for a failure: the source asked for a pause */
    uint64_t epoch;      /* in which its fetch began, if that bypassed caches; else 0 */
};

struct input {
    struct digest key;
    struct inputs *owner;
    const struct input_kind *kind;
    json_t *request;
    void *state;
    const void *requester; /* the snapshot that last wanted a fetch */

    struct result result;
    unsigned failures;        /* in a row */
    bool has_hung;            /* as input_has_hung() */
    uint64_t throttled_until; /* by the source's Retry-After; no fetch starts before it */
    uint64_t fetching_since;  /* 0 if no fetch runs */
    uint64_t fetch_epoch;     /* as in struct result, for the fetch that runs */
    LIST_HEAD(, subscription) subscriptions;
    json_t *changes; /* the last answer of input_changes_since(), or NULL */
    struct digest changes_since;

    /* For a watched input. Each is the epoch in which a verification began, or 0. */
    uint64_t verifying_epoch;
    uint64_t verified_epoch; /* of the last that ended */
    char *verify_failure;
};

/* A snapshot's use of an input. The input is freed when its last subscription closes. */
struct subscription {
    LIST_ENTRY(subscription) link;
    struct input *input;
    void (*on_result)(struct subscription *subscription); /* must not open or close one */
};

void subscription_open(struct subscription *subscription, struct inputs *inputs, struct digest key,
                       const struct input_kind *kind, const json_t *request);
void subscription_close(struct subscription *subscription);

/* Each snapshot that bypasses caches starts an epoch, which tells the fetches that began after it
 * from those before. A clock could not, within one millisecond. The first is 1. */
uint64_t inputs_start_epoch(struct inputs *inputs);

/* Each does nothing while one of its kind runs. */
void input_fetch(struct input *input, bool bypass_caches);
void input_verify(struct input *input);

/* For `on_result`: as changed_objects(), from `earlier` to the present result. All subscribers that
 * hold the same result share one answer. Borrowed until the next call. */
const json_t *input_changes_since(struct input *input, const struct result *earlier);

struct result result_copy(const struct result *result);
void result_free(struct result *result);

static inline bool result_exists(const struct result *result)
{
    return result->value || result->failure;
}
