/* rules.h: how one set wants its Applications treated, from its spec, annotations and the flags. */
#pragma once
#include "controller/options.h"
#include "controller/plan/blob.h"
#include "controller/plan/budget.h"
#include "controller/plan/jq.h"
#include "controller/rollout/strategy.h"
#include "support/digest.h"

struct policy {
    const char *name;
    bool updates;
    bool deletes;
};

struct rules {
    char *key; /* the set's "namespace/name" */
    const char *name;
    struct blob *owners; /* the ownerReferences of a new Application */
    const struct controller_options *options;
    const struct policy *policy;

    json_t *preserved_fields;
    json_t *ignored;               /* ignoreApplicationDifferences */
    struct jq_account *jq_account; /* comparisons draw on it */
    struct strategy strategy;
    struct digest digest; /* of all that a comparison depends on */

    bool suspended;
    struct deletion_limit max_deletions;
    char *approval;
    char *recent_deletions;
};

/* NULL or "" is "sync". */
int policy_find(const char *name, const struct policy **out, struct err *err);

/* Whether the flags that rules read are well formed. */
int rules_check_options(const struct controller_options *options, struct err *err);

/* `set` needs its namespace; `options` is borrowed. Free *rules whatever the result: after a
 * failure it allows no more than the set's own deletion needs. */
int rules_read(struct rules *rules, const json_t *set, const struct controller_options *options,
               struct err *err);
void rules_free(struct rules *rules);

/* Whether the rows that render are to be applied though others fail. */
int rules_read_on_error(const json_t *set, bool *continues, struct err *err);

/* The `keep` of json_parse_only() for all that rules_read() reads. A new reference. */
json_t *rules_fields(void);
