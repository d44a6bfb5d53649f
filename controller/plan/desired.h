/* desired.h: the Applications that a set wants, as compact text. Building one does no I/O, and may
 * run on any thread; a built one does not change. */
#pragma once
#include "generators/expansion.h"
#include "support/compressed.h"
#include "support/interned.h"

struct desired {
    atomic_uint refs;
    bool is_repeatable;        /* a row with this fingerprint would give it again */
    bool prunes;               /* a rollout's sync is to prune */
    int step;                  /* of the rollout, from 0; or NO_STEP */
    uint32_t bytes;            /* that it counts for in the memory budget */
    struct digest fingerprint; /* of what it was rendered from */
    struct digest digest;      /* of what it is */

    struct compressed *spec;
    struct compressed *metadata; /* as in struct cached_app */
    struct interned *operation;  /* or NULL */
    json_t *problems;            /* as in template/application/problems.h; usually NULL */
    struct interned *name_fault; /* why Kubernetes would refuse the name, with its row; or NULL */

    const char *generator; /* the kind of the top-level one that gave its row */

    /* These point into `key`'s allocation. */
    const char *name;
    const char *project;
    const char *server;
    const char *cluster_name;
    const char *files; /* those of its row, as " of a.yaml"; or empty */
    char key[];        /* "namespace/name" */
};

/* By name; a name that two rows gave stands twice. */
struct desired_apps {
    atomic_uint refs;
    struct desired **items;
    size_t count;
    size_t capacity;
    size_t bytes;             /* the memory that wanting them takes */
    struct digest basis;      /* what its members depend on beyond their fingerprints */
    struct warnings warnings; /* of rendering */
    bool is_repeatable;       /* the same inputs would give it again */

    /* From the spec that they were rendered from. */
    struct digest spec_digest;
    bool is_preview;          /* every row comes from a pullRequest generator */
    bool preserves_resources; /* preserveResourcesOnDeletion, and no template overrides it */

    /* Under "appsetd/on-error: continue". */
    size_t failed_rows;
    char *row_failures;
};

struct desired_source {
    struct expansion_source expansion; /* its `warnings` is not used */
    bool progressive_syncs;
    /* Or NULL. Its members are reused where rows are unchanged. */
    const struct desired_apps *earlier;
    /* The result will be no `earlier`, and is soon freed. So repeatable rows get no fingerprint,
     * and no text is compressed. */
    bool is_only_pass;
};

enum pass_stage { PASS_GENERATING, PASS_RENDERING };

/* Generates and renders. On failure `*stage` tells where; see also snapshot_is_waiting(). */
int desired_apps_build(const struct desired_source *source, struct desired_apps **out,
                       enum pass_stage *stage, struct err *err);

struct desired_apps *desired_apps_ref(struct desired_apps *desired_apps);
/* Accepts NULL. */
void desired_apps_unref(struct desired_apps *desired_apps);

/* For a name that several rows give, appends ": one of a.yaml, one of b.yaml", if they have files.
 */
void desired_apps_write_files(struct buf *out, const struct desired_apps *desired_apps,
                              const char *name);
bool desired_apps_has(const struct desired_apps *desired_apps, const char *name);

struct interned *interned_of_json(const json_t *json);

/* Fails if the API server could not store it. */
int desired_check_size(const struct desired *desired, struct err *err);

struct desired *desired_ref(struct desired *desired);
/* Accepts NULL. */
void desired_unref(struct desired *desired);
