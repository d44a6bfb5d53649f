#include "controller/teardown.h"

#include "controller/batch.h"
#include "controller/pass.h"
#include "controller/request.h"
#include "support/clock.h"
#include "template/application/application.h"

static int step_of(const struct set *set, const struct live *live)
{
    struct str text = json_scan_at(blob_str(live->metadata), "labels");
    json_auto_t *labels = NULL;
    struct err err;

    if (text.len && json_parse(text, &labels, &err) < 0)
        return NO_STEP;
    return strategy_step_of(&set->rules.strategy, labels);
}

/* Of the last step that has Applications: one that is going, else the first by name. Or NULL. */
static struct live *next_in_reverse(const struct set *set, struct live *const *lives)
{
    struct live *next = NULL;
    int last_step = NO_STEP;

    for (; *lives; lives++) {
        int step = step_of(set, *lives);

        if (step > last_step || (next && step == last_step && (*lives)->terminating)) {
            next = *lives;
            last_step = step;
        }
    }
    return next;
}

static void wait_for(struct set *set, const struct live *live)
{
    if (!request_is_possible(set))
        return;
    blob_update(&set->awaited, str_of(live->key));
    free(set->found.rollout_waits);
    set->found.rollout_waits =
        xformat("the deletion of the set waits for the Application \"%s\" to go", live->name);
    request_store_status(set);
}

/* Every change of health wakes the set, and finding the next Application means reading them all. */
static bool still_waits(const struct set *set)
{
    const struct live *live =
        set->awaited ? store_get(&set->controller->store, set->awaited->text) : NULL;

    return live && live->terminating && live_belongs_to(live, set->key);
}

void teardown_advance(struct set *set)
{
    const struct rules *rules = &set->rules;
    bool in_reverse =
        rules->strategy.deletes_in_reverse && !record_has_finalizer(&set->record, "orphan");

    pass_abandon(set);
    request_hurry(set);
    set->is_settled = false;
    if (set->batch || set->request || set->controller->options->dry_run)
        return;
    if (set->retry_at) {
        if (set->status_due_at && request_is_possible(set))
            request_store_status(set);
        return;
    }
    if (in_reverse && rules->policy->deletes && still_waits(set))
        return;

    size_t count = store_family(&set->controller->store, set->key)->count;
    autofree struct live **lives = store_family_sorted(&set->controller->store, set->key);
    struct live *next = in_reverse ? next_in_reverse(set, lives) : NULL;

    if (count && !rules->policy->deletes) {
        batch_release(set, lives, count);
    } else if (next && next->terminating) {
        wait_for(set, next);
    } else if (next) {
        if (request_ensure_confirmed(set))
            batch_delete(set, &next, 1);
    } else if (record_has_finalizer(&set->record, RESOURCES_FINALIZER) &&
               request_is_possible(set)) {
        request_set_finalizer(set, RESOURCES_FINALIZER, false);
    }
}
