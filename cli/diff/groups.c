#include "cli/diff/groups.h"

#include "cli/diff/change_digest.h"
#include "cli/diff/unified.h"
#include "support/map.h"
#include "support/yaml.h"

/* NULL for no Application. Any text came from json_write(), so it parses. */
static json_t *parse(struct app_json json)
{
    autobuf scratch = { 0 };
    struct str text = app_json_text(json, &scratch);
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

/* Fills `unified`, and gives a digest that is equal for Applications that change alike. */
static struct digest compare(const struct app_diff *app, struct unified *unified)
{
    json_auto_t *before = parse(app->before);
    json_auto_t *after = parse(app->after);
    autobuf old_text = { 0 };
    autobuf new_text = { 0 };

    /* Every new Application has the same owner, which is not worth showing. */
    if (!before)
        json_object_del(json_at(after, "metadata"), "ownerReferences");
    add_yaml(&old_text, before);
    add_yaml(&new_text, after);
    unified_diff(buf_str(&old_text), buf_str(&new_text), unified);
    if (before)
        return digest_of(buf_str(&unified->changes));
    json_object_del(json_at(after, "metadata"), "name");
    json_object_del(json_at(after, "spec"), "destination");
    return digest_of_json(after);
}

static struct digest digest_circumstances(const struct app_diff *app)
{
    const int numbers[] = { app->kind,
                            app->state,
                            app->workloads,
                            app->starts_sync,
                            app->rollout.step_before,
                            app->rollout.step_after,
                            app->rollout.automated_sync };
    autobuf text = { 0 };

    buf_add(&text, (struct str){ (const char *)numbers, sizeof(numbers) });
    buf_add_text(&text, text_or(app->reason, ""));
    buf_add_char(&text, ' ');
    buf_add_text(&text, text_or(app->receiver, ""));
    return digest_of(buf_str(&text));
}

struct grouping {
    struct groups *groups;
    struct map by_group_key;
    struct map by_change; /* the groups of updates, by circumstances and change_digest() */
    struct arena arena;
    struct buf before;
    struct buf after;
};

static struct group *find_group(struct grouping *grouping, const struct app_diff *app)
{
    CLEANUP(unified_free) struct unified unified = { 0 };
    struct digest group_key = digest_circumstances(app);

    if (app->kind == APP_CREATE || app->kind == APP_UPDATE)
        group_key = digest_join(group_key, compare(app, &unified));

    struct group *group = map_get(&grouping->by_group_key, digest_str(&group_key));
    if (!group) {
        group = xcalloc(1, sizeof(*group));
        group->hunks = buf_take(&unified.hunks);
        group->group_key = group_key;
        map_put(&grouping->by_group_key, digest_str(&group->group_key), group);
        VECTOR_PUSH(grouping->groups, group);
    }
    return group;
}

/* Only the first of those that change alike is written as YAML and compared by lines. */
static struct group *find_group_of_update(struct grouping *grouping, const struct app_diff *app)
{
    struct digest change = digest_join(digest_circumstances(app),
                                       change_digest(app_json_text(app->before, &grouping->before),
                                                     app_json_text(app->after, &grouping->after)));
    struct group *group = map_get(&grouping->by_change, digest_str(&change));

    if (!group) {
        group = find_group(grouping, app);
        map_put(&grouping->by_change, arena_copy(&grouping->arena, digest_str(&change)), group);
    }
    return group;
}

void groups_make(struct groups *groups, const struct set_diff *set_diff)
{
    struct grouping grouping = { .groups = groups };

    for (size_t i = 0; i < set_diff->apps.count; i++) {
        const struct app_diff *app = &set_diff->apps.items[i];
        struct group *group =
            (app->kind == APP_UPDATE ? find_group_of_update : find_group)(&grouping, app);

        VECTOR_PUSH(group, app);
    }
    map_free(&grouping.by_group_key);
    map_free(&grouping.by_change);
    arena_free(&grouping.arena);
    buf_free(&grouping.before);
    buf_free(&grouping.after);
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
