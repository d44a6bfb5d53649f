#include "cli/diff/forecast.h"

#include "controller/plan/key.h"
#include "support/map.h"

enum { LISTED_FAULTS = 10 };

void forecast_free(struct forecast *forecast)
{
    for (size_t i = 0; i < forecast->count; i++) {
        struct outlook *outlook = forecast->items[i];

        free(outlook->effects.items);
        warnings_free(&outlook->notes);
        warnings_free(&outlook->warnings);
        warnings_free(&outlook->errors);
    }
    free(forecast->items);
    arena_free(&forecast->arena);
    *forecast = (struct forecast){ 0 };
}

/* ---- Adding ---- */

struct outlook *forecast_add_set(struct forecast *forecast, struct str key)
{
    struct outlook *outlook = arena_alloc(&forecast->arena, sizeof(*outlook));

    outlook->key = arena_copy(&forecast->arena, key).ptr;
    VECTOR_PUSH(forecast, outlook);
    return outlook;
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

const struct effect *forecast_add_effect(struct forecast *forecast, struct outlook *outlook,
                                         struct effect effect, const json_t *before,
                                         const json_t *after)
{
    struct arena *arena = &forecast->arena;
    const json_t *metadata = json_at(after ? after : before, "metadata");
    const json_t *spec = json_at(after ? after : before, "spec");

    effect.outlook = outlook;
    effect.key = arena_format(arena, "%s/%s", json_text_at(metadata, "namespace"),
                              json_text_at(metadata, "name"))
                     .ptr;
    effect.name = key_name(effect.key);
    effect.destination = describe_destination(arena, json_at(spec, "destination"));
    effect.deployed = digest_deployed(spec);
    effect.before = text_of(arena, before);
    effect.after = text_of(arena, after);
    VECTOR_PUSH(&outlook->effects, effect);
    return &outlook->effects.items[outlook->effects.count - 1];
}

void outlook_add_fault(struct outlook *outlook, const char *format, ...)
{
    autobuf text = { 0 };
    va_list arguments;

    if (++outlook->faults > LISTED_FAULTS)
        return;
    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);
    warnings_add(&outlook->errors, "%s", buf_text(&text));
}

/* ---- Successors ---- */

/* The deletions and creations that deploy the same thing to the same place. */
struct twins {
    size_t deletions;
    size_t creations;
    const struct effect *creation;
};

struct successors {
    struct arena arena;
    struct map by_key;      /* of struct effect: the creations */
    struct map by_deployed; /* of struct twins */
};

static void note_effect(struct successors *successors, struct effect *effect)
{
    struct twins *twins = map_get(&successors->by_deployed, digest_str(&effect->deployed));

    if (!twins) {
        twins = arena_alloc(&successors->arena, sizeof(*twins));
        map_put(&successors->by_deployed, digest_str(&effect->deployed), twins);
    }
    twins->deletions += effect->kind == EFFECT_DELETE;
    if (effect->kind == EFFECT_CREATE) {
        twins->creations++;
        twins->creation = effect;
        map_put(&successors->by_key, str_of(effect->key), effect);
    }
}

/* A rename is claimed only where no other pair would fit. */
static void find_successor(struct successors *successors, struct effect *effect)
{
    const struct twins *twins = map_get(&successors->by_deployed, digest_str(&effect->deployed));

    if (effect->kind != EFFECT_DELETE)
        return;
    effect->successor = map_get(&successors->by_key, str_of(effect->key));
    if (!effect->successor && twins->deletions == 1 && twins->creations == 1)
        effect->successor = twins->creation;
}

static void visit_effects(const struct forecast *forecast, struct successors *successors,
                          void (*visit)(struct successors *, struct effect *))
{
    for (size_t i = 0; i < forecast->count; i++)
        for (size_t k = 0; k < forecast->items[i]->effects.count; k++)
            visit(successors, &forecast->items[i]->effects.items[k]);
}

static void link_successors(const struct forecast *forecast)
{
    struct successors successors = { 0 };

    visit_effects(forecast, &successors, note_effect);
    visit_effects(forecast, &successors, find_successor);
    map_free(&successors.by_key);
    map_free(&successors.by_deployed);
    arena_free(&successors.arena);
}

/* ---- Finishing ---- */

static int compare_outlooks(const void *a, const void *b)
{
    return strcmp((*(struct outlook *const *)a)->key, (*(struct outlook *const *)b)->key);
}

static int compare_effects(const void *left, const void *right)
{
    const struct effect *a = left, *b = right;

    if (a->state != b->state)
        return ORDER(a->state, b->state);
    return a->kind != b->kind ? ORDER(a->kind, b->kind) : strcmp(a->name, b->name);
}

static void count_outlook(struct totals *totals, const struct outlook *outlook)
{
    totals->unchanged += outlook->unchanged;
    totals->faults += outlook->faults;
    for (size_t i = 0; i < outlook->effects.count; i++) {
        const struct effect *effect = &outlook->effects.items[i];
        bool is_planned = effect->state == EFFECT_PLANNED;

        totals->planned[effect->kind] += is_planned;
        totals->with_workloads +=
            is_planned && effect->kind == EFFECT_DELETE && effect->workloads == WORKLOADS_DELETED;
        totals->held += effect->state == EFFECT_HELD;
        totals->withheld += effect->state == EFFECT_WITHHELD;
    }
}

void forecast_finish(struct forecast *forecast)
{
    if (forecast->count)
        qsort(forecast->items, forecast->count, sizeof(void *), compare_outlooks);
    for (size_t i = 0; i < forecast->count; i++) {
        struct outlook *outlook = forecast->items[i];

        if (outlook->effects.count)
            qsort(outlook->effects.items, outlook->effects.count, sizeof(struct effect),
                  compare_effects);
        if (outlook->faults > LISTED_FAULTS)
            warnings_add(&outlook->errors, "and %zu more", outlook->faults - LISTED_FAULTS);
        count_outlook(&forecast->totals, outlook);
    }
    link_successors(forecast);
}

bool forecast_differs(const struct forecast *forecast)
{
    size_t count = forecast->totals.held;

    for (size_t kind = 0; kind < EFFECT_KINDS; kind++)
        count += forecast->totals.planned[kind];
    return count > 0;
}
