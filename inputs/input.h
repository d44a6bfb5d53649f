/* input.h: the cache's entries, as inputs.c and reading.c share them. */
#pragma once
#include "inputs/input_kind.h"
#include "support/digest.h"
#include "support/map.h"

/* The outcome of a fetch. */
struct result {
    json_t *value; /* NULL for a failure, and before the first fetch has ended */
    char *failure;
    struct digest digest;
    size_t bytes;      /* that `value` takes, roughly */
    uint64_t asked_at; /* when its fetch began */
    uint64_t retry_at; /* for a failure */
};

struct input {
    struct digest key;
    struct inputs *owner;
    const struct input_kind *kind;
    json_t *request;
    void *state;

    struct result result;
    char *doubt;             /* from input_doubt() */
    unsigned failures;       /* in a row */
    uint64_t quiet_until;    /* the source's own Retry-After */
    uint64_t fetching_since; /* 0 if no fetch runs */
    struct map holds;        /* of struct hold, by address */
};

/* Ties a holder to an input, which lives while it has holds. */
struct hold {
    struct hold *self; /* the key in input->holds */
    struct input *input;
    void (*on_result)(struct hold *hold); /* must neither take nor drop a hold */
};

void hold_take(struct hold *hold, struct inputs *inputs, struct digest key,
               const struct input_kind *kind, const json_t *request);
void hold_drop(struct hold *hold);

/* Does nothing while a fetch runs. */
void input_fetch(struct input *input);

struct result result_copy(const struct result *result);
void result_free(struct result *result);

static inline bool result_exists(const struct result *result)
{
    return result->value || result->failure;
}
