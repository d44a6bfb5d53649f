#include "cli/diff/groups.h"

#include "cli/diff/unified.h"
#include "support/map.h"
#include "support/yaml.h"

/* NULL for no text. The forecast wrote it, so it parses. */
static json_t *parse(struct str text)
{
    json_t *application = NULL;
    struct err err;

    return json_parse(text, &application, &err) == 0 ? application : NULL;
}

static void add_yaml(struct buf *out, const json_t *application)
{
    struct err err;

    if (application && yaml_write(out, application, &err) < 0) {
        buf_truncate(out, 0);
        buf_format(out, "# %s (%s)\n", err.text, digest_hex(digest_of_json(application)).text);
    }
}

/* Gives a digest of what effects must share to be alike. */
static struct digest compare(const struct effect *effect, struct unified *unified)
{
    json_auto_t *before = parse(effect->before);
    json_auto_t *after = parse(effect->after);
    autobuf old_text = { 0 };
    autobuf new_text = { 0 };

    /* Every new Application gets the same one. */
    if (!before)
        json_object_del(json_at(after, "metadata"), "ownerReferences");
    add_yaml(&old_text, before);
    add_yaml(&new_text, after);
    unified_diff(buf_str(&old_text), buf_str(&new_text), unified);
    if (before)
        return digest_of(buf_str(&unified->essence));
    json_object_del(json_at(after, "metadata"), "name");
    json_object_del(json_at(after, "spec"), "destination");
    return digest_of_json(after);
}

static struct digest likeness_of(const struct effect *effect, struct unified *unified)
{
    autofree char *circumstances =
        xformat("%d %d %d %d %s", effect->kind, effect->state, effect->workloads,
                effect->starts_sync, effect->obstacle ? effect->obstacle : "");
    struct digest digest = digest_of(str_of(circumstances));

    if (effect->kind == EFFECT_CREATE || effect->kind == EFFECT_UPDATE)
        return digest_join(digest, compare(effect, unified));
    return digest;
}

void groups_make(struct groups *groups, const struct outlook *outlook)
{
    automap by_likeness = { 0 };

    for (size_t i = 0; i < outlook->effects.count; i++) {
        const struct effect *effect = &outlook->effects.items[i];
        CLEANUP(unified_free) struct unified unified = { 0 };
        struct digest likeness = likeness_of(effect, &unified);
        struct group *group = map_get(&by_likeness, digest_str(&likeness));

        if (!group) {
            group = xcalloc(1, sizeof(*group));
            group->hunks = buf_take(&unified.hunks);
            group->likeness = likeness;
            map_put(&by_likeness, digest_str(&group->likeness), group);
            VECTOR_PUSH(groups, group);
        }
        VECTOR_PUSH(group, effect);
    }
}

void groups_free(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->items[i]->items);
        free(groups->items[i]->hunks);
        free(groups->items[i]);
    }
    free(groups->items);
}
