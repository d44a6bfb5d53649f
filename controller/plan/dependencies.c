#include "controller/plan/dependencies.h"

#include "controller/annotations.h"
#include "controller/plan/examine.h"
#include "controller/plan/name_list.h"

void dependencies_forget(struct plan *plan)
{
    map_free(&plan->dependencies.by_server);
    arena_free(&plan->dependencies.arena);
    plan->dependencies = (struct dependencies){ 0 };
}

void dependencies_doubt_deletions(struct plan *plan)
{
    struct plan_entry *entry;

    LIST_FOREACH(entry, &plan->entries.with_action[ACTION_UNWANTED], link)
    {
        if (entry->unwanted)
            entry->unwanted->dependants_are_gone = false;
    }
}

bool depends_on(const struct set_policy *policy, const char *key)
{
    for (size_t i = 0; i < policy->gates.depends_on.count; i++)
        if (strcmp(policy->gates.depends_on.items[i], key_name(key)) == 0)
            return str_equal(key_namespace(policy->key), key_namespace(key));
    return false;
}

/* NULL if there is no such set. */
static const struct plan *find_plan(const struct planner *planner, const char *name)
{
    autofree char *key = key_beside(planner->plan->key, str_of(name));

    return map_get(&planner->all_plans->by_key, str_of(key));
}

/* It lasts until `scratch` changes. */
static struct str server_of(const struct planner *planner, const struct compressed *spec,
                            struct buf *scratch)
{
    return catalog_server_of(planner->catalog,
                             json_scan_at(compressed_str(spec, scratch), "destination"));
}

/* ---- Mistakes ---- */

/* Walks breadth first, and notes for each set the one that led to it. */
static char *find_cycle(const struct planner *planner)
{
    automap reached_from = { 0 };
    struct {
        const struct plan **items;
        size_t count;
        size_t capacity;
    } queue = { 0 };
    const struct plan *own = planner->plan;
    char *cycle = NULL;

    VECTOR_PUSH(&queue, own);
    for (size_t next = 0; next < queue.count; next++) {
        const struct gates *gates = &queue.items[next]->claimant.policy->gates;

        for (size_t i = 0; i < gates->depends_on.count; i++) {
            const struct plan *plan = find_plan(planner, gates->depends_on.items[i]);

            if (!plan || map_get(&reached_from, str_of(plan->key)))
                continue;
            map_put(&reached_from, str_of(plan->key), (void *)queue.items[next]);
            VECTOR_PUSH(&queue, plan);
        }
    }
    free(queue.items);
    for (const struct plan *plan = map_get(&reached_from, str_of(own->key)); plan;
         plan = plan == own ? NULL : map_get(&reached_from, str_of(plan->key))) {
        autofree char *rest = cycle;

        cycle = xformat("%s, %s", key_name(plan->key), rest ? rest : key_name(own->key));
    }
    return cycle;
}

char *dependencies_find_error(const struct planner *planner)
{
    const struct gates *gates = &planner->policy->gates;

    if (!planner->all_plans || gates->depends_on.count == 0)
        return NULL;
    for (size_t i = 0; i < gates->depends_on.count; i++)
        if (!find_plan(planner, gates->depends_on.items[i]))
            return xformat("annotation " DEPENDS_ON_ANNOTATION
                           ": there is no ApplicationSet \"%s\"",
                           gates->depends_on.items[i]);

    autofree char *cycle = find_cycle(planner);
    return cycle ? xformat("annotation " DEPENDS_ON_ANNOTATION
                           ": these sets depend on each other in a circle: %.1000s",
                           cycle)
                 : NULL;
}

/* ---- Creations and syncs ---- */

/* What keeps a wanted Application from being Synced and Healthy on its present spec; or NULL. */
static const char *explain_unready(struct arena *arena, const struct plan *plan,
                                   const struct plan_entry *entry, const struct cached_app *live)
{
    if (!live || !cached_app_belongs_to(live, plan->key))
        return "does not exist yet";
    if (live->terminating)
        return "is being deleted";
    if (strcmp(live->sync, "Synced") != 0 || strcmp(live->health, "Healthy") != 0)
        return arena_format(arena, "is %s and %s", text_or(live->sync, "not compared"),
                            text_or(live->health, "of unknown health"))
            .ptr;
    if (entry->action == ACTION_UPDATE && entry->difference == DIFFERENCE_SPEC)
        return "has a new spec";
    if (entry->progress && entry->progress->step != NO_STEP && entry->progress->cause != CAUSE_DONE)
        return "has not passed its step";
    return live->report && live->report->comparison == COMPARISON_STALE ? "has a new spec" : NULL;
}

static void add_dependency(struct dependencies *dependencies, const struct planner *planner,
                           const char *name)
{
    const struct plan *plan = find_plan(planner, name);
    const struct desired_apps *desired_apps = plan ? plan->entries.desired_apps : NULL;
    struct arena *arena = &dependencies->arena;
    autobuf scratch = { 0 };

    /* It may be about to want an Application on a cluster that has just been added. */
    if (!plan || !plan->claimant.is_up_to_date || desired_apps->failed_rows) {
        dependencies->everywhere =
            arena_format(arena, "the set \"%s\", which it depends on, is not generated", name).ptr;
        return;
    }
    for (size_t i = 0; i < desired_apps->count; i++) {
        const struct desired *desired = desired_apps->items[i];
        const char *why = explain_unready(arena, plan, entries_find(&plan->entries, desired->key),
                                          app_cache_get(planner->cache, desired->key));
        struct str server = why ? server_of(planner, desired->spec, &scratch) : STR("");

        if (why && !map_get(&dependencies->by_server, server))
            map_put(&dependencies->by_server, arena_copy(arena, server),
                    (void *)arena_format(arena, "it depends on \"%s\" of the set \"%s\", which %s",
                                         desired->name, key_name(plan->key), why)
                        .ptr);
    }
}

const char *dependencies_explain_wait(const struct planner *planner, const struct desired *desired)
{
    struct dependencies *dependencies = &planner->plan->dependencies;
    const struct gates *gates = &planner->policy->gates;
    autobuf scratch = { 0 };

    if (!planner->all_plans ||
        (gates->depends_on.count == 0 && !planner->policy->has_bad_dependency))
        return NULL;
    if (planner->policy->has_bad_dependency || planner->plan->summary.dependency_error)
        return "the annotation " DEPENDS_ON_ANNOTATION " has a mistake";
    for (size_t i = 0; !dependencies->is_known && i < gates->depends_on.count; i++)
        add_dependency(dependencies, planner, gates->depends_on.items[i]);
    dependencies->is_known = true;
    if (dependencies->everywhere)
        return dependencies->everywhere;
    return map_get(&dependencies->by_server, server_of(planner, desired->spec, &scratch));
}

void dependencies_check_creations(const struct planner *planner)
{
    struct plan *plan = planner->plan;
    CLEANUP(name_list_free) struct name_list names = { 0 };
    autoentries absent = { 0 };
    const char *first_reason = NULL;

    if (planner->policy->gates.depends_on.count == 0 && !planner->policy->has_bad_dependency &&
        !plan->awaits_dependencies)
        return;
    entries_collect(&plan->entries, ACTION_CREATE, &absent);
    entries_collect(&plan->entries, ACTION_WITHHELD, &absent);
    entry_list_sort(&absent);
    for (size_t i = 0; i < absent.count; i++) {
        struct plan_entry *entry = absent.items[i];
        const char *reason = entry->uid ? NULL : dependencies_explain_wait(planner, entry->desired);

        if (entry->awaits_dependency != (reason != NULL)) {
            entry->awaits_dependency = reason != NULL;
            examine(planner, entry);
        }
        if (reason)
            name_list_add(&names, entry_name(entry));
        first_reason = first_reason ? first_reason : reason;
    }
    plan->awaits_dependencies = names.count > 0;
    if (names.count) {
        autobuf text = { 0 };

        buf_format(&text, "the creation of %zu Application%s waits (", names.count,
                   names.count == 1 ? "" : "s");
        name_list_write(&text, &names);
        buf_format(&text, "): %s%s", names.count == 1 ? "" : "as for the first, ", first_reason);
        plan->summary.dependencies = buf_take(&text);
    }
}

/* ---- Deletions ---- */

/* Notes the clusters from which a dependant is going. False if that cannot be told yet. */
static bool add_departures(struct map *by_server, struct arena *keys, const struct planner *planner,
                           const struct plan *dependant)
{
    const struct map *owned = app_cache_owned_by(planner->cache, dependant->key);
    const struct cached_app *live;
    autobuf scratch = { 0 };

    map_foreach(owned, live) {
        const struct plan_entry *entry = entries_find(&dependant->entries, live->key);
        bool is_unwanted = !entry || !entry->desired;

        if (live->terminating ||
            (is_unwanted && !live->suspended && dependant->claimant.policy->sync->deletes))
            map_put(by_server, arena_copy(keys, server_of(planner, live->spec, &scratch)),
                    (void *)dependant);
    }
    return dependant->claimant.is_up_to_date || owned->count == 0;
}

const char *dependencies_check_deletions(const struct planner *planner,
                                         const struct entry_list *unwanted)
{
    const struct map *dependants = planner->all_plans ? &planner->all_plans->dependants : NULL;
    const struct plan *everywhere = NULL;
    const struct plan *first = NULL;
    const struct plan *dependant;
    automap by_server = { 0 };
    autoarena keys = { 0 };
    autobuf scratch = { 0 };

    /* Sets that depend on each other would wait for ever. */
    if (dependants && !planner->plan->summary.dependency_error) {
        map_foreach(dependants, dependant) {
            if (depends_on(dependant->claimant.policy, planner->plan->key) &&
                !add_departures(&by_server, &keys, planner, dependant))
                everywhere = dependant;
        }
    }
    for (size_t i = 0; i < unwanted->count; i++) {
        const struct plan_entry *entry = unwanted->items[i];
        struct str server =
            server_of(planner, app_cache_get(planner->cache, entry->key)->spec, &scratch);

        dependant = map_get(&by_server, server);
        /* An approval ends the wait for a dependant that fails, but not for one that is about to
         * be planned. */
        if (!dependant &&
            (!entry->unwanted->is_approved || planner->facts.others_unplanned_ms != UINT64_MAX))
            dependant = everywhere;
        entry->unwanted->dependants_are_gone = !dependant;
        first = first ? first : dependant;
    }
    return first ? key_name(first->key) : NULL;
}
