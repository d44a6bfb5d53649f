/* input_kind.h: what a source of inputs implements. All of it runs on the loop's thread. */
#pragma once
#include "inputs/inputs.h"
#include "support/digest.h"
#include "support/err.h"

struct input;

enum input_life {
    INPUT_POLLED,   /* fetched again when a snapshot finds it too old */
    INPUT_CONSTANT, /* fetched again only after a failure */
    INPUT_WATCHED,  /* fetched once; the kind then delivers each change by itself */
};

struct input_kind {
    const char *name; /* no two kinds have the same: it is part of an input's key */
    enum input_life life;
    /* Starts a fetch, which ends in input_deliver() or input_fail(), now or later. An input has
     * one fetch at a time. */
    void (*fetch)(struct input *input);
    /* Nobody holds the input any more: cancel its fetch and free its state. May be NULL. */
    void (*release)(struct input *input);
    /* For a watched kind, once it has delivered a result. Proves with the source that the result
     * is current, delivering any change first, and ends in input_verified(), now or later. */
    void (*verify)(struct input *input);
    /* For a watched kind: why the result may be out of date, or NULL. May be NULL. */
    const char *(*stale_reason)(const struct input *input);
    /* The kind serves fetches that start together with one job, so they do not count towards a
     * snapshot's limit on running fetches. */
    bool merges;
};

struct inputs *input_owner(const struct input *input);
const json_t *input_request(const struct input *input);

/* Tells apart the snapshots that start fetches, so that a queue can be fair to them. It is only to
 * be compared. */
const void *input_requester(const struct input *input);
/* Whether its last fetch failed, and took seconds to. */
bool input_has_hung(const struct input *input);

/* Whether the fetch under way must ask the source itself. It may then use nothing that the kind
 * has remembered, absences included, nor join a request that began before it did. */
bool input_bypasses_caches(const struct input *input);

/* A slot for the kind's own use, NULL at first, that lasts from fetch to fetch. */
void *input_state(const struct input *input);
void input_set_state(struct input *input, void *state);

/* Steals `result`, which nobody may change afterwards. Neither this nor input_fail() calls a
 * snapshot's owner or releases an input before it returns. */
void input_deliver(struct input *input, json_t *result);
/* The same for a kind that can tell more cheaply how large `result` is, and has a digest that
 * differs whenever its results do. */
void input_deliver_measured(struct input *input, json_t *result, struct digest digest,
                            size_t bytes);
/* No snapshot starts another fetch within `retry_after_ms`. */
void input_fail(struct input *input, const struct err *err, uint64_t retry_after_ms);
/* Ends the kind's verify(). `failure` is NULL, or says why there is no proof. The result stands
 * either way, and only snapshots that bypass caches see the failure. */
void input_verified(struct input *input, const char *failure);

/* State that all inputs of a kind share: made on first use, closed after the last input. */
struct inputs_service {
    void *(*open)(struct inputs *inputs);
    void (*close)(void *service);
};
void *inputs_service(struct inputs *inputs, const struct inputs_service *service);

uv_loop_t *inputs_loop(const struct inputs *inputs);
const struct inputs_options *inputs_options(const struct inputs *inputs);
/* The HTTP client for everything but the API server. */
struct http *inputs_http(struct inputs *inputs);
