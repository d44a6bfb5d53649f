/* base.h: --base and --base-ref: the Applications of earlier files take the place of a cluster's.
 */
#pragma once
#include "cli/diff/dry_run.h"

/* Zero is empty. */
struct base {
    struct documents documents;
    struct diff_result result;
    struct diff_inputs inputs;
    bool is_merge_base; /* so a fault that only it has is no error */
};

/* Fills `cache` with the Applications of the sets in `base->documents`. */
int base_render(struct base *base, const struct settings *settings, struct local_repos *repos,
                struct app_cache *cache, struct err *err);
/* A new file that cannot be read must not look like deleted clusters, so it counts as holding the
 * Secrets and ConfigMaps that it held in the base. `documents` borrows them. */
void base_lend_objects(const struct base *base, struct documents *documents);
void base_free(struct base *base);

/* As dry_run_sets(), after deleting the base's sets that `documents` lack. If a file that may hold
 * such a set could not be read, the set gets an error and is not deleted. */
void base_dry_run(const struct base *base, const struct documents *documents,
                  const struct dry_run *dry_run, struct diff_inputs *inputs);
