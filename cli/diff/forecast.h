/* forecast.h: what the controller would do, set by set. A rehearsal fills one; formats print it. */
#pragma once
#include "support/digest.h"
#include "support/json.h"
#include "support/warnings.h"

/* In the order in which they are shown. */
enum effect_kind { EFFECT_DELETE, EFFECT_UPDATE, EFFECT_CREATE, EFFECT_SYNC, EFFECT_KINDS };

enum effect_state {
    EFFECT_PLANNED,
    EFFECT_HELD,     /* a deletion that waits for approval */
    EFFECT_WITHHELD, /* the set's rules forbid it */
};

enum workloads {
    WORKLOADS_DELETED,
    WORKLOADS_KEPT,      /* the Application has no resources finalizer */
    WORKLOADS_ABANDONED, /* their cluster is gone */
};

/* What becomes of one Application. Its texts last as long as the forecast. */
struct effect {
    enum effect_kind kind;
    enum effect_state state;
    const char *obstacle; /* why it is not planned; else NULL */
    const char *key;      /* "namespace/name" */
    const char *name;
    const char *destination;

    /* JSON text, since a tree takes ten times the memory; empty where there is no Application. */
    struct str before;
    struct str after;

    bool starts_sync;
    struct digest deployed; /* of what goes where, to recognise a rename */

    /* Of a deletion. */
    enum workloads workloads;
    const struct effect *successor; /* the creation that takes its place, or NULL */
    const struct outlook *outlook;
};

enum set_fate { SET_KEPT, SET_NEW, SET_DELETED };

/* Of one set. */
struct outlook {
    const char *key;
    const char *file; /* NULL for a set from the cluster */
    size_t line;
    enum set_fate fate;

    struct {
        struct effect *items;
        size_t count;
        size_t capacity;
    } effects;
    size_t unchanged;

    struct warnings notes;
    struct warnings warnings;
    struct warnings errors; /* the first few of `faults` */
    size_t faults;
};

struct totals {
    size_t planned[EFFECT_KINDS];
    size_t with_workloads; /* of the planned deletions */
    size_t held;
    size_t withheld;
    size_t unchanged;
    size_t faults;
};

/* Zero is empty. */
struct forecast {
    struct arena arena;
    struct outlook **items;
    size_t count;
    size_t capacity;
    struct totals totals;
};

void forecast_free(struct forecast *forecast);

/* A new, empty outlook, which the forecast owns. */
struct outlook *forecast_add_set(struct forecast *forecast, struct str key);

/* Completes `effect` from the two Applications, one of which may be NULL, and adds it. The result
 * holds until the next is added. */
const struct effect *forecast_add_effect(struct forecast *forecast, struct outlook *outlook,
                                         struct effect effect, const json_t *before,
                                         const json_t *after);

PRINTF(2, 3) void outlook_add_fault(struct outlook *outlook, const char *format, ...);

/* Once all is added: sorts sets and effects, finds the successors, and counts. */
void forecast_finish(struct forecast *forecast);

/* Whether the controller would write an Application, or ask for approval to. */
bool forecast_differs(const struct forecast *forecast);
