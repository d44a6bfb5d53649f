#include "cli/diff/rehearsal.h"

#include "controller/plan/annotations.h"
#include "controller/plan/plan.h"

/* One subject while it is rehearsed. */
struct part {
    const struct rehearsal *rehearsal;
    const struct subject *subject;
    struct outlook *outlook;
    struct rules rules;
    struct roster *roster; /* NULL once it is played */
    struct planner planner;
};

static void part_free(struct part *part)
{
    rules_free(&part->rules);
    roster_drop(STEAL(part->roster));
}

/* ---- One Application ---- */

static void add_fault(const struct part *part, const char *name, const struct err *err)
{
    if (part->rehearsal->scene != SCENE_BASE)
        outlook_add_fault(part->outlook, "Application \"%.260s\": %s", name, err->text);
}

/* Why the planner withholds a write; `live` may be NULL. */
static const char *obstacle_to(const struct part *part, enum effect_kind kind,
                               const struct live *live)
{
    const struct policy *policy = part->rules.policy;

    if (part->rules.suspended)
        return "the set is suspended";
    if (live && live->suspended)
        return "the Application is suspended";
    if (kind == EFFECT_DELETE && policy->deletes)
        return "some rows do not render";
    return arena_format(&part->rehearsal->forecast->arena, "the policy is %s", policy->name).ptr;
}

static int make_change(const struct part *part, const struct desired *desired,
                       const struct live *live, struct change *change)
{
    struct err err;

    if (change_make(&part->rules, part->planner.site->schema, desired, live, change, &err) == 0)
        return 0;
    add_fault(part, desired ? desired->name : live->name, &err);
    return -1;
}

static void add_operation(json_t *application, const struct desired *desired)
{
    json_t *operation = NULL;
    struct err err;

    if (desired->operation && json_parse(blob_str(desired->operation), &operation, &err) == 0)
        json_object_set_new(application, "operation", operation);
}

/* A merge patch cannot store a null. */
static void drop_new_nulls(const json_t *before, json_t *after)
{
    const char *key;
    json_t *value;
    void *next;

    json_object_foreach_safe(after, next, key, value) {
        if (json_is_null(value) && !json_is_null(json_at(before, key)))
            json_object_del(after, key);
        else
            drop_new_nulls(json_at(before, key), value);
    }
}

static void add_write(const struct part *part, const struct desired *desired, enum action action)
{
    const struct rehearsal *rehearsal = part->rehearsal;
    const struct live *live = store_get(rehearsal->store, desired->key);
    struct effect effect = { .kind = live ? EFFECT_UPDATE : EFFECT_CREATE };
    autochange change = { 0 };

    if (make_change(part, desired, live, &change) < 0)
        return;

    json_auto_t *patch = merge_patch_between(change.before, change.after);
    /* Only a cluster knows where a rollout stands. */
    effect.starts_sync = live && rehearsal->scene == SCENE_CLUSTER && action == ACTION_UPDATE &&
                         rollout_wants_sync(live);
    if (!patch && !effect.starts_sync) {
        part->outlook->unchanged++;
        return;
    }
    if (!patch)
        effect.kind = EFFECT_SYNC;
    if (live)
        drop_new_nulls(change.before, change.after);
    if (!effect.starts_sync)
        add_operation(change.after, desired);
    if (action == ACTION_WITHHELD) {
        effect.state = EFFECT_WITHHELD;
        effect.obstacle = obstacle_to(part, effect.kind, live);
    }

    const struct effect *added = forecast_add_effect(rehearsal->forecast, part->outlook, effect,
                                                     change.before, change.after);
    /* Other sets see no more of an Application than whose it is. */
    if (action != ACTION_WITHHELD && !(live && live->family))
        store_on_event(WATCH_CHANGED, added->after, rehearsal->store);
}

/* `live` is freed if the deletion is planned. */
static void add_deletion(const struct part *part, const struct live *live, enum effect_state state,
                         const char *obstacle)
{
    struct effect effect = { .kind = EFFECT_DELETE, .state = state, .obstacle = obstacle };
    autochange change = { 0 };

    if (make_change(part, NULL, live, &change) < 0)
        return;
    if (!live_cascades(live))
        effect.workloads = WORKLOADS_KEPT;
    else if (plan_abandons_workloads(part->planner.site, live))
        effect.workloads = WORKLOADS_ABANDONED;

    const struct effect *added =
        forecast_add_effect(part->rehearsal->forecast, part->outlook, effect, change.before, NULL);
    if (state == EFFECT_PLANNED)
        store_forget(part->rehearsal->store, added->key, blob_str(live->uid));
}

/* `live` outlasts its set, and another may take it over. */
static void release(const struct part *part, const struct live *live)
{
    autochange change = { 0 };
    autobuf text = { 0 };

    add_deletion(part, live, EFFECT_WITHHELD, "the set's policy and finalizer keep them");
    if (make_change(part, NULL, live, &change) < 0)
        return;
    json_object_del(json_at(change.before, "metadata"), "ownerReferences");
    json_write(&text, change.before);
    store_on_event(WATCH_CHANGED, buf_str(&text), part->rehearsal->store);
}

/* ---- One set ---- */

static void add_writes(const struct part *part)
{
    const struct roster *roster = part->roster;
    struct err err;

    for (size_t i = 0; i < roster->count; i++) {
        const struct desired *desired = roster->items[i];

        if (i > 0 && strcmp(desired->name, roster->items[i - 1]->name) == 0)
            continue;

        enum action action = plan_validate(&part->planner, i, &err) < 0
                                 ? ACTION_FAULT
                                 : plan_action(&part->planner, desired, &err);
        if (action == ACTION_TAKEN || action == ACTION_FAULT)
            add_fault(part, desired->name, &err);
        else if (action == ACTION_NONE)
            part->outlook->unchanged++;
        else
            add_write(part, desired, action);
    }
}

static void add_deletions(const struct part *part, const struct plan *plan)
{
    const struct budget_verdict *budget = &plan->budget;
    const char *obstacle = plan->unwritable.count ? "another Application cannot be written" : NULL;
    autofree struct live **family = store_family_sorted(part->planner.store, part->rules.key);

    for (struct live **live = family; *live; live++) {
        if (!(*live)->terminating && !roster_has(part->roster, (*live)->name) &&
            !plan_may_delete(&part->planner, *live))
            add_deletion(part, *live, EFFECT_WITHHELD, obstacle_to(part, EFFECT_DELETE, *live));
    }
    for (size_t i = 0; i < budget->held.count; i++)
        add_deletion(part, budget->held.items[i], EFFECT_HELD, "the deletion budget is exceeded");
    for (size_t i = 0; i < budget->allowed.count; i++)
        add_deletion(part, budget->allowed.items[i], obstacle ? EFFECT_WITHHELD : EFFECT_PLANNED,
                     obstacle);
}

static void add_notes(const struct part *part, const struct plan *plan)
{
    const struct strategy *strategy = &part->rules.strategy;
    struct outlook *outlook = part->outlook;
    bool has_cluster = part->rehearsal->scene == SCENE_CLUSTER;

    if (plan->budget.message && has_cluster)
        warnings_add(&outlook->notes, "%s", plan->budget.message);
    else if (plan->budget.message)
        warnings_add(&outlook->notes, "held deletions need " APPROVE_DELETIONS_ANNOTATION
                                      ", with a token that only the cluster can give");
    if (strategy->rolls && outlook->effects.count)
        warnings_add(&outlook->notes, "RollingSync turns automated sync off, and starts the syncs "
                                      "itself, step by step");
    if (strategy->steps && !strategy->rolls && outlook->effects.count)
        warnings_add(&outlook->warnings, "its RollingSync is ignored; pass "
                                         "--enable-progressive-syncs if the controller has it");
    if (strategy->fault)
        warnings_add(&outlook->warnings, "%s", strategy->fault);
    for (size_t i = 0; i < part->roster->warnings.count; i++)
        warnings_add(&outlook->warnings, "%s", part->roster->warnings.items[i]);
    if (part->roster->failed_rows)
        outlook_add_fault(outlook, "%s", part->roster->row_failures);
}

/* Does nothing, and gives false, if it `may_wait` for a name that another set may yet give up. */
static bool play(struct part *part, bool may_wait)
{
    CLEANUP(hold_memory_free) struct hold_memory hold = { .since = part->subject->held_since };
    CLEANUP(plan_free) struct plan plan = { 0 };

    plan_make(&part->planner, &hold, &plan);
    if (may_wait && plan.taken.count)
        return false;
    add_writes(part);
    add_deletions(part, &plan);
    add_notes(part, &plan);
    roster_drop(STEAL(part->roster));
    return true;
}

/* After a failure too, the part has rules, and must be freed. */
static int part_open(struct part *part, const struct rehearsal *rehearsal,
                     const struct subject *subject, struct err *err)
{
    *part = (struct part){
        .rehearsal = rehearsal,
        .subject = subject,
        .outlook = subject->outlook,
        .planner = { .rules = &part->rules,
                     .site = preview_site(rehearsal->preview),
                     .store = rehearsal->store },
    };
    return rules_read(&part->rules, subject->set, rehearsal->options, err);
}

static void prepare(struct part *part, const struct rehearsal *rehearsal,
                    const struct subject *subject)
{
    struct err err;

    if (part_open(part, rehearsal, subject, &err) < 0 ||
        preview_roster(rehearsal->preview, subject->set, &part->roster, &err) < 0) {
        outlook_add_fault(part->outlook, "%s", err.text);
        return;
    }
    /* A set that was suspended has its Applications from before. */
    if (rehearsal->scene == SCENE_BASE)
        part->rules.suspended = false;
    part->planner.roster = part->roster;
    plan_restore_progress(&part->planner, subject->progress);
}

/* True if any part was played. */
static bool play_round(struct part *parts, size_t count, bool may_wait)
{
    bool advanced = false;

    for (size_t i = 0; i < count; i++)
        advanced |= parts[i].roster && play(&parts[i], may_wait);
    return advanced;
}

static int compare_subjects(const void *a, const void *b)
{
    return strcmp(((const struct subject *)a)->outlook->key,
                  ((const struct subject *)b)->outlook->key);
}

void rehearse(const struct rehearsal *rehearsal, struct subjects *subjects)
{
    autofree struct part *parts = xcalloc(subjects->count + 1, sizeof(*parts));

    if (subjects->count)
        qsort(subjects->items, subjects->count, sizeof(struct subject), compare_subjects);
    for (size_t i = 0; i < subjects->count; i++)
        prepare(&parts[i], rehearsal, &subjects->items[i]);
    while (play_round(parts, subjects->count, true))
        continue;
    play_round(parts, subjects->count, false);
    for (size_t i = 0; i < subjects->count; i++)
        part_free(&parts[i]);
}

void rehearse_removal(const struct rehearsal *rehearsal, const struct subject *subject)
{
    CLEANUP(part_free) struct part part = { 0 };
    struct err err;

    /* The base has shown any fault of these rules. */
    part_open(&part, rehearsal, subject, &err);

    /* Only a finalizer gives the controller the time to release them. */
    bool releases = !part.rules.policy->deletes &&
                    json_array_size(json_at(subject->set, "metadata", "finalizers"));
    autofree struct live **family = store_family_sorted(rehearsal->store, part.rules.key);

    for (struct live **live = family; *live; live++) {
        if (releases)
            release(&part, *live);
        else
            add_deletion(&part, *live, EFFECT_PLANNED, NULL);
    }
    if (!releases && part.outlook->effects.count)
        warnings_add(&part.outlook->notes, "Kubernetes deletes its Applications, whatever the "
                                           "policy, suspension or deletion budget");
}
