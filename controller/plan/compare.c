#include "controller/plan/compare.h"

#include "controller/annotations.h"
#include "controller/plan/ignore.h"
#include "template/application/application.h"

/* Argo CD's other controllers write these. */
static const char *const argo_annotations[] = {
    "notified.notifications.argoproj.io",
    APP_REFRESH_ANNOTATION,
    "argocd.argoproj.io/hydrate",
    NULL,
};
static const char *const hook_finalizers[] = {
    "pre-delete-finalizer.argocd.argoproj.io",
    "post-delete-finalizer.argocd.argoproj.io",
    NULL,
};

void change_free(struct change *change)
{
    json_decref(change->before);
    json_decref(change->after);
    *change = (struct change){ 0 };
}

struct application_text application_text_of_live(const struct cached_app *live)
{
    return (struct application_text){ live->key, live->metadata, live->owners, live->spec };
}

struct application_text application_text_of_desired(const struct set_policy *policy,
                                                    const struct desired *desired)
{
    return (struct application_text){ desired->key, desired->metadata, policy->owners,
                                      desired->spec };
}

static int assemble(struct application_text text, json_t **out, struct err *err)
{
    json_auto_t *metadata = NULL;
    json_auto_t *owners = NULL;
    json_auto_t *spec = NULL;
    autobuf scratch = { 0 };

    if (json_parse(compressed_str(text.metadata, &scratch), &metadata, err) < 0 ||
        (text.owners && json_parse(interned_str(text.owners), &owners, err) < 0))
        return err_wrap(err, "metadata");
    if (json_parse(text.spec ? compressed_str(text.spec, &scratch) : STR("{}"), &spec, err) < 0)
        return err_wrap(err, "spec");
    json_object_set_new(metadata, "namespace", json_from_str(key_namespace(text.key)));
    json_object_set_new(metadata, "name", json_from_str(str_of(key_name(text.key))));
    if (json_array_size(owners))
        json_object_set(metadata, "ownerReferences", owners);
    *out = json_pack("{sssssOsO}", "apiVersion", ARGO_API_VERSION, "kind", "Application",
                     "metadata", metadata, "spec", spec);
    return 0;
}

/* A spec that fits no shape stays as it is, and so differs from any desired one. */
static void reshape(json_t *application, const json_t *schema)
{
    json_t *spec = NULL;
    struct err err;

    if (application_shape_spec(json_at(application, "spec"), schema, &spec, &err) == 0)
        json_object_set_new(application, "spec", spec);
}

static void preserve_key(const json_t *from, json_t *to, const char *field, const char *key)
{
    json_t *value = json_at(from, field, key);

    if (value)
        json_object_set(json_ensure_object(to, field), key, value);
}

static void preserve_keys(const json_t *from, json_t *to, const char *field, const json_t *own_keys,
                          const char *const *keys)
{
    for (size_t i = 0; i < json_array_size(own_keys); i++)
        preserve_key(from, to, field, json_text(json_array_get(own_keys, i)));
    for (; keys && *keys; keys++)
        preserve_key(from, to, field, *keys);
}

static bool contains(const json_t *list, const json_t *item)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), item))
            return true;
    return false;
}

static void preserve_finalizers(const json_t *from, json_t *to, bool terminating)
{
    const json_t *present = json_at(from, "finalizers");
    /* A terminating object takes no new finalizer, and those that it has are at work. */
    const json_t *base = terminating ? present : json_at(to, "finalizers");
    json_t *finalizers = base ? json_deep_copy(base) : json_array();

    for (size_t h = 0; hook_finalizers[h]; h++) {
        for (size_t i = 0; i < json_array_size(present); i++) {
            json_t *finalizer = json_array_get(present, i);

            if (str_has_prefix(json_str(finalizer), str_of(hook_finalizers[h])) &&
                !contains(finalizers, finalizer))
                json_array_append(finalizers, finalizer);
        }
    }
    json_object_set_new(to, "finalizers", finalizers);
}

/* The set's own reference takes the place of an earlier one to a set of its name. */
static void preserve_owners(const json_t *from, json_t *to)
{
    const json_t *present = json_at(from, "ownerReferences");
    json_t *own = json_array_get(json_at(to, "ownerReferences"), 0);
    json_t *owners = json_array();

    for (size_t i = 0; i < json_array_size(present); i++) {
        json_t *owner = json_array_get(present, i);
        bool is_own = json_equal(json_at(owner, "kind"), json_at(own, "kind")) &&
                      json_equal(json_at(owner, "name"), json_at(own, "name"));

        json_array_append(owners, is_own ? own : owner);
    }
    if (!contains(owners, own))
        json_array_append(owners, own);
    json_object_set_new(to, "ownerReferences", owners);
}

static void drop_empty_members(json_t *metadata)
{
    static const char *const keys[] = { "annotations", "finalizers", "labels" };

    for (size_t i = 0; i < COUNT(keys); i++) {
        const json_t *value = json_at(metadata, keys[i]);

        if (json_object_size(value) + json_array_size(value) == 0)
            json_object_del(metadata, keys[i]);
    }
}

static int carry_over(const struct comparer *comparer, const struct cached_app *live,
                      struct change *change, struct err *err)
{
    const struct set_policy *policy = comparer->policy;
    const json_t *from = json_at(change->before, "metadata");
    json_t *to = json_at(change->after, "metadata");

    preserve_keys(from, to, "annotations", NULL, argo_annotations);
    preserve_keys(from, to, "annotations", json_at(policy->preserved_fields, "annotations"),
                  policy->options->preserved_annotations);
    preserve_keys(from, to, "labels", json_at(policy->preserved_fields, "labels"),
                  policy->options->preserved_labels);
    preserve_finalizers(from, to, live->terminating);
    preserve_owners(from, to);
    drop_empty_members(to);
    if (json_array_size(policy->ignored) == 0 || json_same(change->before, change->after))
        return 0;

    if (ignore_differences(policy->ignored, comparer->jq, change->before, change->after, err) < 0)
        return -1;
    drop_empty_members(json_at(change->after, "metadata"));
    reshape(change->after, comparer->schema);
    return 0;
}

int change_make(const struct comparer *comparer, const struct desired *desired,
                const struct cached_app *live, struct change *change, struct err *err)
{
    if (live) {
        if (assemble(application_text_of_live(live), &change->before, err) < 0)
            return err_wrap(err, "as stored");
        if (!desired || live->spec != desired->spec)
            reshape(change->before, comparer->schema);
    }
    if (desired &&
        assemble(application_text_of_desired(comparer->policy, desired), &change->after, err) < 0)
        return -1;
    return live && desired ? carry_over(comparer, live, change, err) : 0;
}

/* ---- The same, as text ---- */

static bool mentions_any(const char *text, const char *const *words)
{
    for (; words && *words; words++)
        if (strstr(text, *words))
            return true;
    return false;
}

/* A key that is escaped in the text would not be found there. */
static bool may_preserve(const struct set_policy *policy, const struct cached_app *live)
{
    autobuf scratch = { 0 };
    const char *metadata = compressed_str(live->metadata, &scratch).ptr;

    return json_object_size(policy->preserved_fields) > 0 || strchr(metadata, '\\') ||
           mentions_any(metadata, argo_annotations) || mentions_any(metadata, hook_finalizers) ||
           mentions_any(metadata, policy->options->preserved_annotations) ||
           mentions_any(metadata, policy->options->preserved_labels);
}

/* A null member stands for an absent one. */
static bool may_hold_null(const struct compressed *spec)
{
    autobuf scratch = { 0 };

    return strstr(compressed_str(spec, &scratch).ptr, ":null") != NULL;
}

bool change_is_textual(const struct set_policy *policy, const struct desired *desired,
                       const struct cached_app *live)
{
    return live->owners == policy->owners && !live->terminating && live->spec &&
           json_array_size(policy->ignored) == 0 && !may_preserve(policy, live) &&
           !may_hold_null(desired->spec) && !may_hold_null(live->spec);
}

void application_text_write(struct buf *out, struct application_text text)
{
    autobuf scratch = { 0 };
    struct str metadata = compressed_str(text.metadata, &scratch);

    buf_reserve(out, 2 * (metadata.len + compressed_len(text.spec)));
    buf_add_text(out,
                 "{\"apiVersion\":\"" ARGO_API_VERSION "\",\"kind\":\"Application\",\"metadata\":");
    buf_add(out, str_slice(metadata, 0, metadata.len - 1));
    buf_add_text(out, str_is(metadata, "{}") ? "\"name\":" : ",\"name\":");
    json_write_string(out, str_of(key_name(text.key)));
    buf_add_text(out, ",\"namespace\":");
    json_write_string(out, key_namespace(text.key));
    json_write_member(out, "ownerReferences", interned_str(text.owners));
    buf_add_text(out, "},\"spec\":");
    buf_add(out, compressed_str(text.spec, &scratch));
    buf_add_char(out, '}');
}

/* ---- Merge patches ---- */

json_t *merge_patch_between(const json_t *before, const json_t *after)
{
    json_auto_t *patch = json_object();
    const char *key;
    json_t *value;

    json_members(after, key, value) {
        const json_t *old = json_object_get(before, key);

        if (json_is_object(old) && json_is_object(value)) {
            json_t *inner = merge_patch_between(old, value);

            if (inner)
                json_object_set_new_nocheck(patch, key, inner);
        } else if (old ? !json_same(old, value) : !json_is_null(value)) {
            /* A merge patch cannot store a null, so an absent member stands for one. */
            json_object_set_nocheck(patch, key, value);
        }
    }
    json_members(before, key, value) {
        if (!json_object_get(after, key))
            json_object_set_new_nocheck(patch, key, json_null());
    }
    return json_object_size(patch) ? STEAL(patch) : NULL;
}

bool merge_patch_covers(const json_t *patch, const json_t *part)
{
    const char *key;
    json_t *value;

    if (!json_is_object(patch) || !json_is_object(part))
        return json_same(patch, part);
    json_members(part, key, value) {
        if (!merge_patch_covers(json_object_get(patch, key), value))
            return false;
    }
    return true;
}
