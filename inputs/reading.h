/* reading.h: one attempt by one set to get all the inputs that it needs.
 *
 * A pass asks with reading_get(). What the reading does not hold yet is noted as wanted, and the
 * call fails like any other. The pass may go on, to find what else it wants:
 *
 *     if (list_branches(reading, repo, err) < 0 && !reading_is_waiting(reading))
 *         return -1;
 *
 * The outcome of a pass that ends waiting means nothing. Its owner calls reading_fetch() and runs
 * it again. What a reading holds never changes, so every rerun gets further.
 *
 * A pass may run on any thread while the loop leaves its reading alone. */
#pragma once
#include "inputs/input_kind.h"

struct reading;
struct selector;

/* ---- For a pass ---- */

/* `request` is all that the result depends on, credentials included: equal requests are shared.
 * It is borrowed, and must not change afterwards. *out lasts as long as the reading. */
int reading_get(struct reading *reading, const struct input_kind *kind, const json_t *request,
                const json_t **out, struct err *err);
/* The same for a list of objects, of which the pass will use only those that `selector` matches.
 * NULL matches all. */
int reading_get_some(struct reading *reading, const struct input_kind *kind, const json_t *request,
                     const struct selector *selector, const json_t **out, struct err *err);
bool reading_is_waiting(const struct reading *reading);
const struct inputs_options *reading_options(const struct reading *reading);

/* ---- For its owner, on the loop's thread ---- */

struct reading_terms {
    uint64_t not_before; /* clock_ms(): polled results must have been asked for since then */
    /* Runs from the loop when an input no longer has the result that this reading holds. */
    void (*on_change)(void *arg);
    void *arg;
};

struct reading *reading_open(struct inputs *inputs, const struct reading_terms *terms);
/* Accepts NULL, and may be called from either callback. */
void reading_close(struct reading *reading);

/* Gives a new reading the watched inputs that `earlier` has, which spares its pass a run. Follow
 * the pass with reading_conclude(). */
void reading_inherit(struct reading *reading, const struct reading *earlier);
/* Says that the pass is over, and uses no result any more. What it did not ask for is let go, and
 * only a change in what it did use is reported from now on. */
void reading_conclude(struct reading *reading);

/* Polled results must also be younger than this. At first it is 0, which is any age. */
void reading_limit_age(struct reading *reading, uint64_t max_age_ms);

/* Gets all that is wanted. `on_ready` runs from the loop, never from inside this call. */
void reading_fetch(struct reading *reading, void (*on_ready)(void *arg));
/* The same for a command: runs the loop until all is there. */
void reading_fetch_now(struct reading *reading);

/* When, by clock_ms(), a polled result held here grows too old or a failed one may be tried
 * again; 0 if never. */
uint64_t reading_expiry(const struct reading *reading);

/* Why something that it holds may be out of date without its knowing, or NULL. Borrowed until the
 * loop next runs. */
const char *reading_doubt(const struct reading *reading);

/* Whether `test` holds for some request that the reading made. */
bool reading_any(const struct reading *reading,
                 bool (*test)(const struct input_kind *kind, const json_t *request, void *arg),
                 void *arg);
