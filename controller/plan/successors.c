#include "controller/plan/successors.h"

/* A successor that has never synced, among those for one cluster and namespace. */
struct unsynced {
    struct unsynced *next;
    const struct plan_entry *entry;
};

struct search {
    const struct planner *planner;
    struct arena arena;
    struct map unsynced; /* by destination */
    /* The newest successor whose creation waits for another set. It may replace one anywhere. */
    const struct plan_entry *uncreated;
};

static struct str destination_key(struct search *search, const struct compressed *spec)
{
    autobuf scratch = { 0 };
    struct str destination = json_scan_at(compressed_str(spec, &scratch), "destination");

    return arena_format(&search->arena, "%.*s %.*s",
                        STR_ARG(catalog_server_of(search->planner->catalog, destination)),
                        STR_ARG(json_scan_at(destination, "namespace")));
}

/* After a restart it is not known which Applications came with the change. Any that is no older
 * than an unwanted one may have. Both times are the API server's. */
static void guess_successors(const struct planner *planner, const struct entry_list *unwanted)
{
    int64_t oldest = INT64_MAX;
    struct plan_entry *entry;

    for (size_t i = 0; i < unwanted->count; i++)
        oldest = MIN(oldest, app_cache_get(planner->cache, unwanted->items[i]->key)->created_at);
    map_foreach(&planner->plan->entries.by_key, entry) {
        const struct cached_app *live = planner_owned_app(planner, entry);

        if (entry->desired && !entry->added_in && live && live->created_at >= oldest) {
            entry->added_in = unwanted->items[0]->unwanted->dropped_in;
            entry->is_maybe_new = true;
        }
    }
}

static void add_unsynced(struct search *search, const struct plan_entry *entry)
{
    struct unsynced *unsynced = arena_alloc(&search->arena, sizeof(*unsynced));

    unsynced->entry = entry;
    /* It is not known where an invalid one was meant to go, so it may replace any. */
    struct str key =
        entry->action == ACTION_INVALID ? STR("") : destination_key(search, entry->desired->spec);

    unsynced->next = map_put(&search->unsynced, key, unsynced);
}

/* `since` is the first result that dropped one of the unwanted Applications. Of the successors that
 * are a guess, `most_guessed` are left out of the base. */
static struct successors review_entries(struct search *search, uint32_t since, size_t most_guessed)
{
    const struct planner *planner = search->planner;
    const struct plan_entry *entry;
    struct successors successors = { 0 };
    size_t guessed = 0;

    map_foreach(&planner->plan->entries.by_key, entry) {
        const struct cached_app *live = planner_owned_app(planner, entry);
        bool is_successor = entry->added_in >= since;

        if (is_successor && entry->desired && !(live && live->has_synced))
            add_unsynced(search, entry);
        if (is_successor && entry->awaits_dependency &&
            (!search->uncreated || entry->added_in > search->uncreated->added_in))
            search->uncreated = entry;
        successors.count += is_successor && entry->desired && !entry->is_maybe_new;
        if (!live || live->terminating || (entry->unwanted && entry->unwanted->is_counted))
            continue;
        successors.base += !is_successor || (entry->is_maybe_new && ++guessed > most_guessed);
    }
    successors.count += MIN(guessed, most_guessed);
    return successors;
}

/* A successor that is renamed again before it has synced passes its part on. */
static const struct plan_entry *find_successor(const struct unsynced *unsynced,
                                               const struct unwanted *unwanted)
{
    for (; unsynced; unsynced = unsynced->next) {
        uint32_t added_in = unsynced->entry->added_in;

        if (added_in == unwanted->dropped_in ||
            (unwanted->had_successor && added_in > unwanted->dropped_in))
            return unsynced->entry;
    }
    return NULL;
}

static const struct plan_entry *find_awaited(struct search *search, const struct plan_entry *entry)
{
    const struct planner *planner = search->planner;
    const struct cached_app *live = app_cache_get(planner->cache, entry->key);

    if (search->uncreated && (search->uncreated->added_in >= entry->unwanted->dropped_in))
        return search->uncreated;
    if (search->unsynced.count == 0 || planner->policy->grace_period_ms == 0 ||
        !cached_app_cascades(live) || deletion_strips(&planner->facts, live) != STRIP_NOTHING)
        return NULL;

    const struct plan_entry *successor = find_successor(
        map_get(&search->unsynced, destination_key(search, live->spec)), entry->unwanted);
    return successor ? successor
                     : find_successor(map_get(&search->unsynced, STR("")), entry->unwanted);
}

struct successors successors_find(const struct planner *planner, const struct entry_list *unwanted)
{
    struct search search = { .planner = planner };
    size_t most_guessed = MAX(unwanted->count, planner->plan->stored_successors);
    uint32_t since = UINT32_MAX;

    if (planner->plan->resumes_deletions)
        guess_successors(planner, unwanted);
    for (size_t i = 0; i < unwanted->count; i++)
        since = MIN(since, unwanted->items[i]->unwanted->dropped_in);

    struct successors successors = review_entries(&search, since, most_guessed);
    for (size_t i = 0; i < unwanted->count; i++) {
        struct unwanted *state = unwanted->items[i]->unwanted;
        const struct plan_entry *awaited =
            state->waives_successors ? NULL : find_awaited(&search, unwanted->items[i]);

        state->had_successor = awaited != NULL;
        state->successors_have_synced = !awaited;
        if (awaited && !successors.awaited)
            successors.awaited = entry_name(awaited);
    }
    map_free(&search.unsynced);
    arena_free(&search.arena);
    return successors;
}
