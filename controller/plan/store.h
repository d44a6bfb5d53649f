/* store.h: the cluster's Applications, by name and by the set that controls them. */
#pragma once
#include "controller/plan/live.h"
#include "kube/watch.h"
#include "support/map.h"

/* The Applications that name one set as their controller. That set need not exist. */
struct family {
    struct map members; /* of struct live, by key */
    char key[];         /* the set's "namespace/name" */
};

/* Told of a change to an Application: once in the family that it leaves, if any, and once as it is
 * then. `changes` is a union of enum live_change. It may change notes, but not the store. */
typedef void store_fn(struct live *live, unsigned changes, void *arg);

/* Zero is empty; set the first three members before use. */
struct store {
    store_fn *on_change; /* may be NULL */
    void *arg;
    bool with_reports; /* keep what rollouts read */

    bool synced; /* a whole list has been seen, and no other is under way */
    struct map applications;
    struct map families;
    uint64_t watched_version; /* the highest that the watch has shown since its list began */
    unsigned plans;           /* how many have been made: the source of plan_mark */
};

void store_free(struct store *store);

/* A watch_fn whose `arg` is the store. */
void store_on_event(enum watch_event event, struct str text, void *arg);

/* Takes the server's reply to a request, which may be ahead of the watch or behind it. Returns the
 * version that the reply holds. */
uint64_t store_take_reply(struct store *store, struct str text);
/* The server says that the Application with this uid is gone. A later namesake stays. */
void store_forget(struct store *store, const char *key, struct str uid);

/* NULL if there is none. */
struct live *store_get(const struct store *store, const char *key);

/* The members of a set's family; never NULL. */
const struct map *store_family(const struct store *store, const char *set);
/* The same by name, NULL-terminated. The caller frees the array. */
struct live **store_family_sorted(const struct store *store, const char *set);

static inline bool live_belongs_to(const struct live *live, const char *set)
{
    return live->family && strcmp(live->family->key, set) == 0;
}
