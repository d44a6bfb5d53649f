#include "controller/reconcile/teardown.h"

#include "controller/reconcile/own_object.h"
#include "controller/reconcile/planning.h"
#include "template/application/application.h"

static int step_of(const struct set *set, const struct cached_app *live)
{
    autobuf scratch = { 0 };
    struct str text = json_scan_at(compressed_str(live->metadata, &scratch), "labels");
    json_auto_t *labels = NULL;
    struct err err;

    if (text.len && json_parse(text, &labels, &err) < 0)
        return NO_STEP;
    return strategy_step_of(&set->policy.strategy, labels);
}

/* Of the last step that has Applications: one that is going, else the first by name. Or NULL. */
static const struct cached_app *next_in_reverse(const struct set *set)
{
    const struct app_cache *cache = &set->controller->cache;
    const struct cached_app *next =
        set->work.awaited ? app_cache_get(cache, set->work.awaited->text) : NULL;
    int last_step = NO_STEP;

    /* Every change of health queues the set, and the search below parses every Application. */
    if (next && next->terminating && cached_app_belongs_to(next, set->key))
        return next;

    autofree struct cached_app **apps = app_cache_owned_sorted(cache, set->key);
    next = NULL;
    for (struct cached_app **live = apps; *live; live++) {
        int step = step_of(set, *live);

        if (step > last_step || (next && step == last_step && (*live)->terminating)) {
            next = *live;
            last_step = step;
        }
    }
    return next;
}

static void release_all(struct set *set)
{
    autofree struct cached_app **apps = app_cache_owned_sorted(&set->controller->cache, set->key);
    struct event_source source = set_event_source(set);
    autoentries entries = { 0 };

    for (struct cached_app **live = apps; *live; live++)
        VECTOR_PUSH(&entries, entries_touch(&set->plan.entries, (*live)->key));
    app_writer_start(&set->apps, BATCH_RELEASE, &entries, &source);
}

/* False if the teardown has to wait. */
static bool delete_next(struct set *set, const struct cached_app *next)
{
    struct plan_entry *entry = entries_touch(&set->plan.entries, next->key);
    struct planner planner = set_planner(set);
    struct event_source source = set_event_source(set);
    unsigned blockers = deletion_blockers(&planner.facts, entry, next, DELETION_TEARDOWN);

    planning_note_stale_cache(set, next->terminating ? 0 : blockers);
    if (blockers == GUARD_BIT(GUARD_CONFIRMED))
        own_object_confirm(set);
    else if (!blockers)
        app_writer_start(&set->apps, BATCH_TEARDOWN, &(struct entry_list){ &entry, 1, 1 }, &source);
    return !(blockers & ~GUARD_BIT(GUARD_CONFIRMED));
}

/* False likewise. */
static bool remove_finalizer(struct set *set)
{
    struct planner planner = set_planner(set);
    unsigned blockers = deletion_blockers(&planner.facts, NULL, NULL, DELETION_SET);

    if (!cached_appset_has_finalizer(&set->stored, RESOURCES_FINALIZER))
        return true;
    planning_note_stale_cache(set, blockers);
    if (!blockers && own_object_claim(set))
        set_writer_set_finalizer(&set->self, RESOURCES_FINALIZER, false);
    return !blockers;
}

static bool take_step(struct set *set)
{
    const struct set_policy *policy = &set->policy;
    bool in_reverse = policy->strategy.deletes_in_reverse && policy->sync->deletes &&
                      !cached_appset_has_finalizer(&set->stored, "orphan");

    if (set->apps.retry_at)
        return false;

    const struct cached_app *next = in_reverse ? next_in_reverse(set) : NULL;
    interned_update(&set->work.awaited, str_of(next ? next->key : NULL));
    if (next)
        return delete_next(set, next);
    if (policy->sync->deletes || !app_cache_owned_by(&set->controller->cache, set->key)->count)
        return remove_finalizer(set);
    release_all(set);
    return true;
}

void teardown_advance(struct set *set)
{
    pass_stop(&set->passes);
    set_writer_claim(&set->self);
    if (!set->apps.batch && !set->self.request && !set_is_dry_run(set) && !take_step(set))
        own_object_update_status(set);
}
