#include "cli/diff/diff_result.h"

#include "controller/cache/key.h"
#include "support/map.h"

enum { LISTED_ERRORS = 10 };

void diff_result_free(struct diff_result *result)
{
    for (size_t i = 0; i < result->count; i++) {
        struct set_diff *set_diff = result->items[i];

        free(set_diff->apps.items);
        free(set_diff->gates.items);
        warnings_free(&set_diff->notes);
        warnings_free(&set_diff->warnings);
        warnings_free(&set_diff->errors);
    }
    free(result->items);
    warnings_free(&result->warnings);
    warnings_free(&result->errors);
    warnings_free(&result->unshown);
    arena_free(&result->arena);
    *result = (struct diff_result){ 0 };
}

/* ---- Adding ---- */

struct set_diff *diff_result_add_set(struct diff_result *result, struct str key)
{
    struct set_diff *set_diff = arena_alloc(&result->arena, sizeof(*set_diff));

    set_diff->key = arena_copy(&result->arena, key).ptr;
    VECTOR_PUSH(result, set_diff);
    return set_diff;
}

static struct str text_of(struct arena *arena, const json_t *application)
{
    autobuf text = { 0 };

    if (application)
        json_write(&text, application);
    return arena_copy(arena, buf_str(&text));
}

static const char *describe_destination(struct arena *arena, const json_t *destination)
{
    const char *namespace = json_text_at(destination, "namespace");
    const char *name = json_text_at(destination, "name");
    const char *cluster = *name ? name : json_text_at(destination, "server");

    return *namespace ? arena_format(arena, "namespace %s on %s", namespace, cluster).ptr
                      : arena_format(arena, "on %s", cluster).ptr;
}

static struct digest digest_deployed(const json_t *spec)
{
    static const char *const keys[] = { "repoURL", "path", "chart" };
    const json_t *sources = json_at(spec, "sources");
    struct digest digest = digest_of_json(json_at(spec, "destination"));

    for (size_t i = 0; i < MAX(json_array_size(sources), 1); i++) {
        const json_t *source = sources ? json_array_get(sources, i) : json_at(spec, "source");

        for (size_t k = 0; k < COUNT(keys); k++)
            digest = digest_join(digest, digest_of(json_str(json_at(source, keys[k]))));
    }
    return digest;
}

const struct app_diff *diff_result_add_app(struct diff_result *result, struct set_diff *set_diff,
                                           struct app_diff app, const json_t *before,
                                           const json_t *after)
{
    struct arena *arena = &result->arena;
    const json_t *metadata = json_at(after ? after : before, "metadata");
    const json_t *spec = json_at(after ? after : before, "spec");

    app.set_diff = set_diff;
    app.key = arena_format(arena, "%s/%s", json_text_at(metadata, "namespace"),
                           json_text_at(metadata, "name"))
                  .ptr;
    app.name = key_name(app.key);
    app.destination = describe_destination(arena, json_at(spec, "destination"));
    app.deployed = digest_deployed(spec);
    app.before.whole = text_of(arena, before);
    app.after.whole = text_of(arena, after);
    VECTOR_PUSH(&set_diff->apps, app);
    return &set_diff->apps.items[set_diff->apps.count - 1];
}

static void release_parts(void *arg)
{
    struct application_text *parts = arg;

    compressed_unref(parts->metadata);
    interned_unref(parts->owners);
    compressed_unref(parts->spec);
}

static const struct application_text *hold_parts(struct arena *arena, const char *key,
                                                 struct application_text parts)
{
    struct application_text *held = arena_alloc(arena, sizeof(*held));

    *held = (struct application_text){ key, compressed_ref(parts.metadata),
                                       interned_ref(parts.owners), compressed_ref(parts.spec) };
    arena_defer(arena, release_parts, held);
    return held;
}

void diff_result_add_update(struct diff_result *result, struct set_diff *set_diff,
                            struct application_text before, struct application_text after)
{
    const char *key = arena_copy(&result->arena, str_of(after.key)).ptr;
    struct app_diff app = { .kind = APP_UPDATE,
                            .set_diff = set_diff,
                            .key = key,
                            .name = key_name(key),
                            .before.parts = hold_parts(&result->arena, key, before),
                            .after.parts = hold_parts(&result->arena, key, after) };

    VECTOR_PUSH(&set_diff->apps, app);
}

struct str app_json_text(struct app_json json, struct buf *scratch)
{
    if (!json.parts)
        return json.whole;
    buf_truncate(scratch, 0);
    application_text_write(scratch, *json.parts);
    return buf_str(scratch);
}

void set_diff_add_error(struct set_diff *set_diff, const char *format, ...)
{
    autobuf text = { 0 };
    va_list arguments;

    if (++set_diff->error_count > LISTED_ERRORS)
        return;
    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);
    warnings_add(&set_diff->errors, "%s", buf_text(&text));
}

/* ---- Replacements: deletions that are really renames ---- */

/* The deletions and creations that deploy the same thing to the same place. */
struct rename_candidates {
    size_t deletions;
    size_t creations;
    const struct app_diff *creation;
};

struct replacements {
    struct arena arena;
    struct map by_key;      /* of struct app_diff: the creations */
    struct map by_deployed; /* of struct rename_candidates */
};

static void index_app(struct replacements *replacements, struct app_diff *app)
{
    struct rename_candidates *candidates =
        map_get(&replacements->by_deployed, digest_str(&app->deployed));

    if (!candidates) {
        candidates = arena_alloc(&replacements->arena, sizeof(*candidates));
        map_put(&replacements->by_deployed, digest_str(&app->deployed), candidates);
    }
    candidates->deletions += app->kind == APP_DELETE;
    if (app->kind == APP_CREATE) {
        candidates->creations++;
        candidates->creation = app;
        map_put(&replacements->by_key, str_of(app->key), app);
    }
}

/* A rename is claimed only where no other pair would fit. */
static void find_replacement(struct replacements *replacements, struct app_diff *app)
{
    const struct rename_candidates *candidates =
        map_get(&replacements->by_deployed, digest_str(&app->deployed));

    if (app->kind != APP_DELETE)
        return;
    app->replacement = map_get(&replacements->by_key, str_of(app->key));
    if (!app->replacement && candidates->deletions == 1 && candidates->creations == 1)
        app->replacement = candidates->creation;
}

static void visit_apps(const struct diff_result *result, struct replacements *replacements,
                       void (*visit)(struct replacements *, struct app_diff *))
{
    for (size_t i = 0; i < result->count; i++)
        for (size_t k = 0; k < result->items[i]->apps.count; k++)
            visit(replacements, &result->items[i]->apps.items[k]);
}

static void link_replacements(const struct diff_result *result)
{
    struct replacements replacements = { 0 };

    visit_apps(result, &replacements, index_app);
    visit_apps(result, &replacements, find_replacement);
    map_free(&replacements.by_key);
    map_free(&replacements.by_deployed);
    arena_free(&replacements.arena);
}

/* ---- Finishing ---- */

static int compare_set_diffs(const void *a, const void *b)
{
    return strcmp((*(struct set_diff *const *)a)->key, (*(struct set_diff *const *)b)->key);
}

static int compare_apps(const void *left, const void *right)
{
    const struct app_diff *a = left, *b = right;

    if (a->state != b->state)
        return ORDER(a->state, b->state);
    return a->kind != b->kind ? ORDER(a->kind, b->kind) : strcmp(a->name, b->name);
}

size_t set_diff_count_loosened(const struct set_diff *set_diff)
{
    size_t count = 0;

    for (size_t i = 0; i < set_diff->gates.count; i++)
        count += set_diff->gates.items[i].is_loosened;
    return count;
}

static void count_set_diff(struct totals *totals, const struct set_diff *set_diff)
{
    totals->deleted_sets += set_diff->fate == SET_DELETED;
    totals->unchanged += set_diff->unchanged;
    totals->changed_gates += set_diff->gates.count;
    totals->loosened_gates += set_diff_count_loosened(set_diff);
    totals->under_changed_gates += set_diff->under_changed_gates;
    totals->error_count += set_diff->error_count;
    for (size_t i = 0; i < set_diff->apps.count; i++) {
        const struct app_diff *app = &set_diff->apps.items[i];
        bool is_planned = app->state == APP_PLANNED;

        totals->planned[app->kind] += is_planned;
        totals->with_workloads +=
            is_planned && app->kind == APP_DELETE && app->workloads == WORKLOADS_DELETED;
        totals->held += app->state == APP_HELD;
        totals->withheld += app->state == APP_WITHHELD;
    }
}

void diff_result_finish(struct diff_result *result)
{
    if (result->count)
        qsort(result->items, result->count, sizeof(void *), compare_set_diffs);
    for (size_t i = 0; i < result->count; i++) {
        struct set_diff *set_diff = result->items[i];

        if (set_diff->apps.count)
            qsort(set_diff->apps.items, set_diff->apps.count, sizeof(struct app_diff),
                  compare_apps);
        if (set_diff->error_count > LISTED_ERRORS)
            warnings_add(&set_diff->errors, "and %zu more", set_diff->error_count - LISTED_ERRORS);
        if (set_diff->gates.count) {
            set_diff->under_changed_gates = set_diff->unchanged;
            set_diff->unchanged = 0;
        }
        count_set_diff(&result->totals, set_diff);
    }
    result->totals.error_count += result->errors.count;
    result->totals.unshown = result->unshown.count;
    link_replacements(result);
}

bool diff_result_differs(const struct diff_result *result)
{
    size_t count = result->totals.held + result->totals.deleted_sets +
                   result->totals.changed_gates + result->totals.unshown;

    for (size_t kind = 0; kind < APP_KINDS; kind++)
        count += result->totals.planned[kind];
    return count > 0;
}
