/* compare.h: what one Application is, and what it is to become. */
#pragma once
#include "controller/cache/app.h"
#include "controller/plan/desired.h"
#include "controller/plan/jq_callback.h"
#include "controller/plan/policy.h"

/* Both are Applications with the fields that sets own, or NULL where there is none. */
struct change {
    json_t *before;
    json_t *after;
};

void change_free(struct change *change);
#define autochange CLEANUP(change_free) struct change

struct comparer {
    const struct set_policy *policy;
    const json_t *schema; /* as in struct catalog */
    struct jq_callback *jq;
};

/* Either of `desired` and `live` may be NULL. What the policy preserves or ignores is carried from
 * `before` to `after`. */
int change_make(const struct comparer *comparer, const struct desired *desired,
                const struct cached_app *live, struct change *change, struct err *err);

/* For an Application whose spec is known to be shaped: whether nothing would be carried over, so
 * that `before` and `after` are just the texts of the two, and differ where those do. */
bool change_is_textual(const struct set_policy *policy, const struct desired *desired,
                       const struct cached_app *live);

/* An Application in parts, which it borrows. */
struct application_text {
    const char *key;
    struct compressed *metadata;
    struct interned *owners;
    struct compressed *spec;
};

struct application_text application_text_of_live(const struct cached_app *live);
struct application_text application_text_of_desired(const struct set_policy *policy,
                                                    const struct desired *desired);
/* What json_write() gives for `before` or `after` in such a change, or for a new Application. */
void application_text_write(struct buf *out, struct application_text text);

/* The JSON merge patch from `before` to `after`, or NULL if they agree. A new reference. */
json_t *merge_patch_between(const json_t *before, const json_t *after);

/* Whether `patch` already says all that `part` does. */
bool merge_patch_covers(const json_t *patch, const json_t *part);
