#include "controller/plan/comparison.h"

enum difference difference_of_patch(const json_t *patch)
{
    if (!patch)
        return DIFFERENCE_NONE;
    return json_at(patch, "spec") ? DIFFERENCE_SPEC : DIFFERENCE_METADATA;
}

static struct interned *share(struct interned *text)
{
    return text ? interned_ref(text) : NULL;
}

static struct cached_app *copy_owned_fields(const struct cached_app *live)
{
    size_t key_size = strlen(live->key) + 1;
    struct cached_app *copy = xcalloc(1, sizeof(*copy) + key_size);

    memcpy(copy->key, live->key, key_size);
    copy->name = key_name(copy->key);
    copy->uid = share(live->uid);
    copy->spec = compressed_ref(live->spec);
    copy->metadata = compressed_ref(live->metadata);
    copy->owners = share(live->owners);
    copy->terminating = live->terminating;
    return copy;
}

struct app_comparison *comparison_create(const struct set_policy *policy, struct desired *desired,
                                         const struct cached_app *live)
{
    struct app_comparison *comparison = xmalloc(sizeof(*comparison));

    *comparison = (struct app_comparison){ .desired = desired_ref(desired),
                                           .live = copy_owned_fields(live),
                                           .policy = policy->digest };
    return comparison;
}

static void drop_result(struct app_comparison *comparison)
{
    interned_unref(STEAL(comparison->before));
    interned_unref(STEAL(comparison->after));
    free(STEAL(comparison->error));
}

void comparison_free(struct app_comparison *comparison)
{
    if (!comparison)
        return;
    drop_result(comparison);
    desired_unref(comparison->desired);
    cached_app_free(comparison->live);
    free(comparison);
}

void comparison_run(struct app_comparison *comparison, const struct comparer *comparer)
{
    autochange change = { 0 };
    struct err err;

    drop_result(comparison);
    if (change_make(comparer, comparison->desired, comparison->live, &change, &err) < 0) {
        comparison->error = xstrdup(err.text);
        return;
    }

    json_auto_t *patch = merge_patch_between(change.before, change.after);
    comparison->difference = difference_of_patch(patch);
    if (!patch)
        return;
    comparison->before = interned_of_json(change.before);
    comparison->after = interned_of_json(change.after);
}

bool comparison_is_of(const struct app_comparison *comparison, const struct set_policy *policy,
                      const struct desired *desired, const struct cached_app *live)
{
    const struct cached_app *compared = comparison ? comparison->live : NULL;

    return compared && compared->uid == live->uid && compared->spec == live->spec &&
           compared->metadata == live->metadata && compared->owners == live->owners &&
           compared->terminating == live->terminating &&
           digest_equal(comparison->desired->digest, desired->digest) &&
           digest_equal(comparison->policy, policy->digest);
}

int comparison_change(const struct app_comparison *comparison, struct change *change,
                      struct err *err)
{
    if (comparison->error)
        return err_set(err, "%s", comparison->error);
    if (json_parse(interned_str(comparison->before), &change->before, err) < 0)
        return -1;
    return json_parse(interned_str(comparison->after), &change->after, err);
}
