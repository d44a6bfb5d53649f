/* snapshot.h: the results of the inputs that one set is generated from.
 *
 * A pass (one run of the set's generators) asks with snapshot_get(). What the snapshot does not
 * hold yet is noted as wanted, and the call fails like any other. The pass may go on, to find what
 * else it wants:
 *
 *     if (list_branches(snapshot, repo, err) < 0 && !snapshot_is_waiting(snapshot))
 *         return -1;
 *
 * The outcome of a pass that ends waiting means nothing. Its owner calls snapshot_fetch() and runs
 * it again. What a snapshot holds never changes, so every rerun gets further.
 *
 * A pass may run on any thread while the loop leaves its snapshot alone. */
#pragma once
#include "inputs/input_kind.h"
#include "inputs/query_log.h"

struct snapshot;
struct selector;

/* ---- For a pass ---- */

/* `request` is all that the result depends on, credentials included: equal requests are shared.
 * It is borrowed, and must not change afterwards. *out lasts as long as the snapshot. */
int snapshot_get(struct snapshot *snapshot, const struct input_kind *kind, const json_t *request,
                 const json_t **out, struct err *err);
/* The same for a list of objects, of which the pass will use only those that `selector` matches.
 * NULL matches all. */
int snapshot_get_some(struct snapshot *snapshot, const struct input_kind *kind,
                      const json_t *request, const struct selector *selector, const json_t **out,
                      struct err *err);
/* Runs `fn`, and logs it for snapshot_replay(). Equal requests must come with the same `fn`. */
int snapshot_query(struct snapshot *snapshot, query_fn *fn, const json_t *request,
                   const bool *cancelled, json_t **out, struct err *err);

enum replay { REPLAY_DIFFERS, REPLAY_WAITS, REPLAY_SAME };
/* Makes the queries of the snapshot given to snapshot_expect() again. REPLAY_SAME means that a pass
 * would read just what it read from that one, and this snapshot now holds all of it. After
 * REPLAY_WAITS, fetch and call again. */
enum replay snapshot_replay(struct snapshot *snapshot, const bool *cancelled);

bool snapshot_is_waiting(const struct snapshot *snapshot);
const struct inputs_options *snapshot_inputs_options(const struct snapshot *snapshot);

/* ---- For its owner, on the loop's thread ---- */

struct snapshot_options {
    uint64_t not_before; /* clock_ms(): polled results must have been asked for since then */
    /* Every result comes from a fetch that began after snapshot_open() and skipped all caches, or
     * is a failure. A watched input is proved current in place of being fetched. Snapshots that are
     * open when such a fetch begins share it. */
    bool bypass_caches;
    /* Runs from the loop when an input no longer has the result that this snapshot holds. */
    void (*on_change)(void *arg);
    void *arg;
};

struct snapshot *snapshot_open(struct inputs *inputs, const struct snapshot_options *options);
/* Accepts NULL, and may be called from either callback. */
void snapshot_close(struct snapshot *snapshot);

/* Gives a new snapshot the watched inputs that `earlier` has, so that its pass need not stop to
 * wait for them. Follow the pass with snapshot_conclude(). If a source's rate limit cut `earlier`
 * short, the polled results since then count as young enough, so that the read goes on where it
 * stopped. A snapshot that bypasses caches takes neither.
 *
 * In any case the polled inputs of `earlier` stay cached until a snapshot concludes without a
 * failure; see retained.h. */
void snapshot_inherit(struct snapshot *snapshot, const struct snapshot *earlier);
/* After snapshot_inherit(), prepares snapshot_replay(). That can succeed only if `earlier` made
 * queries, and outside them read nothing but watched inputs that are still the same. */
void snapshot_expect(struct snapshot *snapshot, const struct snapshot *earlier);
/* Says that the pass is over, and uses no result any more. Inherited inputs that it did not ask for
 * are released, and only a change in what it did use is reported from now on. */
void snapshot_conclude(struct snapshot *snapshot);

/* Polled results must also be younger than this. At first it is 0, which is any age. */
void snapshot_limit_age(struct snapshot *snapshot, uint64_t max_age_ms);

/* Gets all that is wanted. `on_ready` runs from the loop, never from inside this call. */
void snapshot_fetch(struct snapshot *snapshot, void (*on_ready)(void *arg));
/* The same for a command: runs the loop until all is there. */
void snapshot_fetch_now(struct snapshot *snapshot);

/* When, by clock_ms(), a polled result held here grows too old or a failed one may be tried
 * again; 0 if never. */
uint64_t snapshot_expiry(const struct snapshot *snapshot);
/* Whether it holds a result that no watch keeps current. */
bool snapshot_has_polled_input(const struct snapshot *snapshot);

/* Whether it holds a polled value whose fetch began before it was opened. */
bool snapshot_has_older_poll(const struct snapshot *snapshot);

/* Why a watched input that it holds may have missed a change, or NULL. Borrowed until the
 * loop next runs. */
const char *snapshot_stale_reason(const struct snapshot *snapshot);

/* Whether `test` holds for some request that the snapshot made. */
bool snapshot_any(const struct snapshot *snapshot,
                  bool (*test)(const struct input_kind *kind, const json_t *request, void *arg),
                  void *arg);
