/* app.h: one Application as the cache holds it: the text of the fields that sets own, and the few
 * status fields that they read. */
#pragma once
#include "controller/cache/sync_report.h"
#include "support/compressed.h"

struct cached_app {
    struct interned *uid;
    uint64_t version;
    uint64_t owned_version; /* the version at which the three texts below last changed */
    int64_t created_at;     /* on the API server's clock */

    struct compressed *spec;
    struct compressed *metadata; /* {annotations, finalizers, labels} */
    struct interned *owners;
    struct owned_apps *owner;   /* those of the set that controls it, or NULL */
    struct sync_report *report; /* NULL unless progressive syncs are on */
    uint32_t owned_changes;     /* counts the changes of the three texts, and of `terminating` */
    bool has_controller;        /* of any kind */
    bool terminating;
    bool shows_deletion; /* its version does; a DELETE of ours makes it terminating sooner */
    bool suspended;
    bool has_synced; /* Argo CD has deployed it at some time */
    bool listed;     /* the list under way has named it */

    char sync[12];
    char health[12];

    const char *name;
    char key[]; /* "namespace/name" */
};

enum app_change {
    APP_OWNED_FIELDS = 1, /* spec, metadata, owners, or it began to terminate */
    APP_OWNER = 2,        /* it appeared, went, or has another controller */
    APP_SUMMARY = 4,      /* sync or health */
    APP_REPORT = 8,       /* what rollouts read */
    APP_LEFT = 16,        /* it is leaving its set, or the cache */
    APP_FIRST_SYNC = 32,
};

struct cached_app *cached_app_create(const struct object_fields *object, bool with_report);
void cached_app_free(struct cached_app *live);

/* Takes a newer version, and returns a union of enum app_change. It leaves `owner` alone. The new
 * texts are compressed against those of `similar`, which may be `live` itself. */
unsigned cached_app_update(struct cached_app *live, const struct object_fields *object,
                           const struct cached_app *similar);

/* `reference` is the text of one ownerReference. */
bool owner_is_controller(struct str reference);
/* The ownerReference that is the controller, or an empty str. `owners` is a JSON array. */
struct str controller_among(struct str owners);
struct str cached_app_controller(const struct cached_app *live);
/* Whether that has the uid of the one reference in `owners`, a JSON array. */
bool cached_app_has_controller_in(const struct cached_app *live, const struct interned *owners);
/* The name of the ApplicationSet that such a reference points to, or an empty str. */
struct str owner_set_name(struct str reference);

/* Appends the text that `metadata` holds. */
void write_owned_metadata(struct buf *out, struct str annotations, struct str finalizers,
                          struct str labels);

/* Whether it has the finalizer, in any form, that makes Argo CD delete its workloads with it. */
bool cached_app_cascades(const struct cached_app *live);
bool is_resources_finalizer(struct str finalizer);

/* By name. */
void cached_apps_sort(struct cached_app **apps, size_t count);
