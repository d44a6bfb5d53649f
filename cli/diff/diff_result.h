/* diff_result.h: what the controller would do, set by set. dry_run.h fills it, and formats.h prints
 * it. */
#pragma once
#include "cli/diff/steps.h"
#include "controller/plan/compare.h"
#include "support/digest.h"
#include "support/json.h"
#include "support/warnings.h"

/* In the order in which they are shown. APP_MOVE hands an Application over to another set. APP_STEP
 * writes nothing: only the rollout step changes. */
enum app_diff_kind { APP_DELETE, APP_MOVE, APP_UPDATE, APP_CREATE, APP_SYNC, APP_STEP, APP_KINDS };

enum app_diff_state {
    APP_PLANNED,
    APP_HELD,     /* a deletion or a move that waits for approval */
    APP_WITHHELD, /* the set's rules forbid it */
};

enum workloads {
    WORKLOADS_DELETED,
    WORKLOADS_KEPT,      /* the Application has no resources finalizer */
    WORKLOADS_ABANDONED, /* their cluster is gone */
};

/* An Application as JSON text, since a tree takes ten times the memory: whole, or in the parts that
 * the cache and the plans hold anyway. Zero is no Application. */
struct app_json {
    struct str whole;
    const struct application_text *parts;
};

/* Empty for no Application. It lasts until `scratch` changes. */
struct str app_json_text(struct app_json json, struct buf *scratch);

/* What happens to one Application. Its strings live as long as the result. */
struct app_diff {
    enum app_diff_kind kind;
    enum app_diff_state state;
    const char *reason; /* why it is not planned; else NULL */
    const char *key;    /* "namespace/name" */
    const char *name;
    const char *destination; /* of a creation or a deletion */

    struct app_json before;
    struct app_json after;

    bool starts_sync;
    struct rollout_change rollout;
    struct digest deployed; /* likewise: of what goes where, to recognise a rename */

    const char *receiver; /* of a move: the other set's name */

    /* Of a deletion. */
    enum workloads workloads;
    const struct app_diff *replacement; /* the creation that takes its place, or NULL */
    const struct set_diff *set_diff;
};

/* What happens to one gate or dependency of a set. Its strings live as long as the result. */
struct gate_change {
    const char *gate;   /* a field of a step, or the name of an annotation */
    const char *before; /* NULL where there is none */
    const char *after;
    bool is_loosened; /* an Application may be synced that would have waited */

    int step_before; /* from 1; 0 is no step */
    int step_after;
    const char *step_name; /* or NULL */
};

enum set_fate { SET_KEPT, SET_NEW, SET_DELETED };

/* What happens to one set and its Applications. */
struct set_diff {
    const char *key;
    const char *file; /* NULL for a set from the cluster */
    size_t line;
    enum set_fate fate;

    struct {
        struct app_diff *items;
        size_t count;
        size_t capacity;
    } apps;
    size_t unchanged;

    struct {
        struct gate_change *items;
        size_t count;
        size_t capacity;
    } gates;
    size_t under_changed_gates; /* takes the place of `unchanged` if any gate changes */

    struct warnings notes;
    struct warnings warnings;
    struct warnings errors; /* only the first few; `error_count` counts all */
    size_t error_count;
};

struct totals {
    size_t planned[APP_KINDS];
    size_t with_workloads; /* of the planned deletions */
    size_t deleted_sets;
    size_t held;
    size_t withheld;
    size_t changed_gates;
    size_t loosened_gates; /* of those */
    size_t under_changed_gates;
    size_t unchanged;
    size_t unshown;
    size_t error_count;
};

/* Zero is empty. */
struct diff_result {
    struct arena arena;
    struct set_diff **items;
    size_t count;
    size_t capacity;
    struct totals totals;

    /* About files and settings, and not about one set. */
    struct warnings warnings;
    struct warnings errors;
    struct warnings unshown; /* as in unshown.h */
};

void diff_result_free(struct diff_result *result);

/* A new, empty set_diff, which the result owns. */
struct set_diff *diff_result_add_set(struct diff_result *result, struct str key);

/* Completes `app` from the two versions of the Application, one of which may be NULL, and adds it.
 * The returned pointer is valid until the next call. */
const struct app_diff *diff_result_add_app(struct diff_result *result, struct set_diff *set_diff,
                                           struct app_diff app, const json_t *before,
                                           const json_t *after);

/* Adds a planned update that does nothing to a rollout, from the two versions. */
void diff_result_add_update(struct diff_result *result, struct set_diff *set_diff,
                            struct application_text before, struct application_text after);

PRINTF(2, 3) void set_diff_add_error(struct set_diff *set_diff, const char *format, ...);

size_t set_diff_count_loosened(const struct set_diff *set_diff);

/* Call once all is added. It sorts sets and Applications, finds renames, and fills `totals`. */
void diff_result_finish(struct diff_result *result);

/* Whether a set is deleted, or the controller would write an Application, ask for approval to, or
 * roll out in another order or under other gates; or whether a change is not shown. */
bool diff_result_differs(const struct diff_result *result);
