#include "cli/diff/dry_run.h"

#include "controller/annotations.h"
#include "controller/io/jq.h"
#include "controller/plan/examine.h"
#include "controller/plan/plan.h"
#include "controller/rollout/operation.h"
#include "controller/status/state.h"
#include "support/clock.h"

/* The guards that time, or a request of the controller's, opens. */
#define GUARDS_THAT_PASS                                                                           \
    (GUARDS_TO_OPEN | GUARD_BIT(GUARD_GRACE_PERIOD) | GUARD_BIT(GUARD_SUCCESSOR))

/* What the sets of one dry run share. */
struct shared {
    struct ownership ownership;
    struct total_limit total;
    struct total_share others; /* of the sets that are not planned */
};

/* The state of one set during a dry run. */
struct set_run {
    const struct dry_run *dry_run;
    const struct diff_input *input;
    struct set_diff *set_diff;
    struct set_policy policy;
    struct jq_account jq;
    struct plan plan;
    struct planner planner;
    json_t *state;
    struct strategy earlier_strategy;
};

static void set_run_free(struct set_run *run)
{
    plan_free(&run->plan, run->planner.ownership, run->planner.total);
    set_policy_free(&run->policy);
    json_decref(run->state);
    strategy_free(&run->earlier_strategy);
}

/* ---- One Application ---- */

static void add_error(const struct set_run *run, const char *name, const char *error)
{
    if (run->dry_run->baseline != BASELINE_BUILDING)
        set_diff_add_error(run->set_diff, "Application \"%.260s\": %s", name, error);
}

/* Why the planner withholds a write; `live` may be NULL. */
static const char *withheld_reason(const struct set_run *run, const struct cached_app *live)
{
    if (run->policy.suspended)
        return deletion_explain(GUARD_BIT(GUARD_SET_SUSPENDED));
    if (live && live->suspended)
        return deletion_explain(GUARD_BIT(GUARD_APP_SUSPENDED));
    return arena_format(&run->dry_run->result->arena, "the policy is %s", run->policy.sync->name)
        .ptr;
}

static int make_change(const struct set_run *run, const struct desired *desired,
                       const struct cached_app *live, struct change *change)
{
    struct comparer comparer = planner_comparer(&run->planner);
    struct err err;

    if (change_make(&comparer, desired, live, change, &err) == 0)
        return 0;
    add_error(run, desired ? desired->name : live ? live->name : "", err.text);
    return -1;
}

static void add_operation(json_t *application, const struct desired *desired)
{
    json_t *operation = NULL;
    struct err err;

    if (desired->operation && json_parse(interned_str(desired->operation), &operation, &err) == 0)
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

static struct rollout_change compare_rollouts(const struct set_run *run,
                                              const struct desired *desired, struct change change)
{
    struct strategy_change strategies = { &run->earlier_strategy, &run->policy.strategy };
    json_auto_t *metadata = NULL;
    autobuf scratch = { 0 };
    struct err err;

    if ((!strategies.before->rolls && !strategies.after->rolls) ||
        json_parse(compressed_str(desired->metadata, &scratch), &metadata, &err) < 0)
        return (struct rollout_change){ 0 };
    return steps_compare(strategies, json_at(metadata, "labels"), change.before, change.after);
}

/* An Application that needs no write may still be in another step of the rollout. */
static void add_unwritten(const struct set_run *run, const struct desired *desired)
{
    const struct cached_app *live = app_cache_get(run->dry_run->cache, desired->key);
    struct app_diff app = { APP_STEP,
                            .rollout = compare_rollouts(run, desired, (struct change){ 0 }) };
    autochange change = { 0 };

    if (!live || !steps_differ(app.rollout))
        run->set_diff->unchanged++;
    else if (make_change(run, NULL, live, &change) == 0)
        diff_result_add_app(run->dry_run->result, run->set_diff, app, change.before, change.before);
}

/* The writes that are most of a comparison with files need no tree. False for the others. */
static bool add_write_as_text(const struct set_run *run, const struct plan_entry *entry)
{
    const struct dry_run *dry_run = run->dry_run;
    const struct desired *desired = entry->desired;
    const struct cached_app *live = app_cache_get(dry_run->cache, desired->key);

    if (desired->operation)
        return false;
    if (entry->action == ACTION_CREATE && dry_run->baseline == BASELINE_BUILDING) {
        autobuf text = { 0 };

        application_text_write(&text, application_text_of_desired(&run->policy, desired));
        app_cache_on_event(WATCH_CHANGED, buf_str(&text), dry_run->cache);
        return true;
    }
    if (entry->action != ACTION_UPDATE || !run->planner.has_shaped_specs ||
        run->earlier_strategy.rolls || run->policy.strategy.rolls ||
        !change_is_textual(&run->policy, desired, live))
        return false;
    diff_result_add_update(dry_run->result, run->set_diff, application_text_of_live(live),
                           application_text_of_desired(&run->policy, desired));
    return true;
}

static void add_write(const struct set_run *run, const struct plan_entry *entry)
{
    const struct desired *desired = entry->desired;
    enum action action = entry->action;
    const struct dry_run *dry_run = run->dry_run;
    const struct cached_app *live = app_cache_get(dry_run->cache, desired->key);
    struct app_diff app = { .kind = live ? APP_UPDATE : APP_CREATE };
    autochange change = { 0 };

    if (make_change(run, desired, live, &change) < 0)
        return;

    json_auto_t *patch = merge_patch_between(change.before, change.after);
    /* Only a cluster knows where a rollout stands. */
    app.starts_sync = live && dry_run->baseline == BASELINE_CLUSTER && action == ACTION_UPDATE &&
                      rollout_writes_due(entry->progress, live) & ROLLOUT_SYNC;
    if (!patch && !app.starts_sync) {
        add_unwritten(run, desired);
        return;
    }
    if (!patch)
        app.kind = APP_SYNC;
    if (live) {
        drop_new_nulls(change.before, change.after);
        app.rollout = compare_rollouts(run, desired, change);
    }
    if (!app.starts_sync)
        add_operation(change.after, desired);
    if (action == ACTION_WITHHELD) {
        app.state = APP_WITHHELD;
        app.reason = withheld_reason(run, live);
    }

    const struct app_diff *added =
        diff_result_add_app(dry_run->result, run->set_diff, app, change.before, change.after);
    /* Later sets only need to know who owns the name, so an update is not stored. */
    if (action != ACTION_WITHHELD && !(live && live->owner))
        app_cache_on_event(WATCH_CHANGED, added->after.whole, dry_run->cache);
}

/* `live` is freed if the deletion is planned. */
static void add_deletion(const struct set_run *run, const struct cached_app *live,
                         enum app_diff_state state, const char *reason)
{
    struct app_diff app = { .kind = APP_DELETE, .state = state, .reason = reason };
    autochange change = { 0 };

    if (make_change(run, NULL, live, &change) < 0)
        return;
    enum strip strip = deletion_strips(&run->planner.facts, live);
    if (!cached_app_cascades(live) || strip == STRIP_TO_PRESERVE)
        app.workloads = WORKLOADS_KEPT;
    else if (strip == STRIP_FOR_LOST_CLUSTER)
        app.workloads = WORKLOADS_ABANDONED;

    const struct app_diff *added =
        diff_result_add_app(run->dry_run->result, run->set_diff, app, change.before, NULL);
    if (state == APP_PLANNED)
        app_cache_forget(run->dry_run->cache, added->key, interned_str(live->uid));
}

/* Removes the owner of an Application that outlives its set, so that another set can adopt it. */
static void release(const struct set_run *run, const struct cached_app *live)
{
    autochange change = { 0 };
    autobuf text = { 0 };

    add_deletion(run, live, APP_WITHHELD, "the set's policy and finalizer keep them");
    if (make_change(run, NULL, live, &change) < 0)
        return;
    json_object_del(json_at(change.before, "metadata"), "ownerReferences");
    json_write(&text, change.before);
    app_cache_on_event(WATCH_CHANGED, buf_str(&text), run->dry_run->cache);
}

/* A planned move changes the cache, and frees `live`. */
static void add_move(const struct set_run *run, const struct cached_app *live,
                     enum app_diff_state state, const char *reason)
{
    const struct ownership *ownership = run->planner.ownership;
    const struct claim *receiver = ownership_receiver(ownership, live->key);
    const struct set_policy *policy =
        (receiver ? receiver : ownership_claims(ownership, live->key))->claimant->policy;
    struct diff_result *result = run->dry_run->result;
    struct app_diff app = { .kind = APP_MOVE,
                            .state = state,
                            .reason = reason,
                            .receiver = arena_copy(&result->arena, str_of(policy->name)).ptr };
    autochange change = { 0 };
    json_t *owners = NULL;
    struct err err;

    if (make_change(run, NULL, live, &change) < 0 ||
        json_parse(interned_str(policy->owners), &owners, &err) < 0)
        return;
    change.after = json_deep_copy(change.before);
    json_object_set_new(json_at(change.after, "metadata"), "ownerReferences", owners);

    const struct app_diff *added =
        diff_result_add_app(result, run->set_diff, app, change.before, change.after);
    if (state == APP_PLANNED)
        app_cache_on_event(WATCH_CHANGED, added->after.whole, run->dry_run->cache);
}

/* Shows what the deletion gate says of an unwanted Application. With `only_moves`, only if that is
 * a hand-over that will happen. */
static void add_unwanted(const struct set_run *run, const struct plan_entry *entry, bool only_moves)
{
    const struct cached_app *live = app_cache_get(run->dry_run->cache, entry->key);
    enum deletion_kind kind = prune_kind_of(&run->planner, entry);
    unsigned blockers =
        deletion_blockers(&run->planner.facts, entry, live, kind) & ~GUARDS_THAT_PASS;
    enum app_diff_state state = APP_PLANNED;
    const char *reason = NULL;

    if (only_moves && (blockers || kind != DELETION_HAND_OVER))
        return;
    if (blockers) {
        state = blockers & GUARDS_THAT_HOLD && !(blockers & GUARDS_THAT_WITHHOLD) ? APP_HELD
                                                                                  : APP_WITHHELD;
        reason = blockers & GUARD_BIT(GUARD_POLICY) ? withheld_reason(run, live)
                                                    : deletion_explain(blockers);
    }
    if (kind == DELETION_HAND_OVER)
        add_move(run, live, state, reason);
    else
        add_deletion(run, live, state, reason);
}

/* ---- One set ---- */

static void add_writes(struct set_run *run)
{
    struct entries *entries = &run->plan.entries;
    const struct desired_apps *desired_apps = entries->desired_apps;

    for (size_t i = 0; i < desired_apps->count; i++) {
        const struct desired *desired = desired_apps->items[i];
        struct plan_entry *entry = entries_find(entries, desired->key);

        if (i > 0 && strcmp(desired->name, desired_apps->items[i - 1]->name) == 0)
            continue;
        if (entry->error) {
            add_error(run, desired->name, entry->error->text);
        } else if (entry->action == ACTION_NONE) {
            add_unwritten(run, desired);
        } else {
            if (!add_write_as_text(run, entry))
                add_write(run, entry);
            entries_set_action(entries, entry, ACTION_NONE);
        }
    }
}

static void add_all_unwanted(const struct set_run *run, bool only_moves)
{
    autoentries unwanted = { 0 };

    entries_collect(&run->plan.entries, ACTION_UNWANTED, &unwanted);
    entry_list_sort(&unwanted);
    for (size_t i = 0; i < unwanted.count; i++)
        add_unwanted(run, unwanted.items[i], only_moves);
}

static void warn_of_no_step(const struct set_run *run)
{
    const char *first = NULL;
    size_t count = 0;

    for (size_t i = 0; i < run->plan.entries.desired_apps->count; i++) {
        if (run->plan.entries.desired_apps->items[i]->step == NO_STEP && count++ == 0)
            first = run->plan.entries.desired_apps->items[i]->name;
    }
    if (count == 1)
        warnings_add(&run->set_diff->warnings,
                     "%.260s matches no step of the RollingSync, so nothing syncs it", first);
    else if (count > 1)
        warnings_add(&run->set_diff->warnings,
                     "%.260s and %zu more match no step of the RollingSync, so nothing syncs them",
                     first, count - 1);
}

static void add_notes(const struct set_run *run)
{
    const struct strategy *strategy = &run->policy.strategy;
    const struct plan_summary *summary = &run->plan.summary;
    struct set_diff *set_diff = run->set_diff;
    bool has_cluster = run->dry_run->baseline == BASELINE_CLUSTER;

    if (summary->held && has_cluster)
        warnings_add(&set_diff->notes, "%s", summary->held);
    else if (summary->held)
        warnings_add(&set_diff->notes, "held deletions need " APPROVE_DELETIONS_ANNOTATION
                                       ", with a token that only the cluster can give");
    if (summary->pending && has_cluster)
        warnings_add(&set_diff->notes, "%s", summary->pending);
    if (strategy->rolls && set_diff->apps.count)
        warnings_add(&set_diff->notes, "RollingSync turns automated sync off, and starts the syncs "
                                       "itself, step by step");
    if (strategy->rolls && run->dry_run->baseline != BASELINE_BUILDING)
        warn_of_no_step(run);
    if (!run->dry_run->options->enable_progressive_syncs &&
        run->dry_run->baseline != BASELINE_BUILDING &&
        ((strategy->steps && set_diff->apps.count) ||
         !json_same(strategy->steps, run->earlier_strategy.steps)))
        warnings_add(&set_diff->warnings, "its RollingSync is ignored; pass "
                                          "--enable-progressive-syncs if the controller has it");
    if (strategy->fault)
        warnings_add(&set_diff->warnings, "%s", strategy->fault);
    for (size_t i = 0; i < run->plan.entries.desired_apps->warnings.count; i++)
        warnings_add(&set_diff->warnings, "%s", run->plan.entries.desired_apps->warnings.items[i]);
    if (run->plan.entries.desired_apps->failed_rows)
        set_diff_add_error(set_diff, "%s", run->plan.entries.desired_apps->row_failures);
}

/* Reads the set's policy. Free *run even after a failure. */
static int set_run_open(struct set_run *run, const struct dry_run *dry_run, struct shared *shared,
                        const struct diff_input *input, struct err *err)
{
    *run = (struct set_run){
        .dry_run = dry_run,
        .input = input,
        .set_diff = input->set_diff,
        .jq = jq_account_new(),
        .plan = { .key = input->set_diff->key,
                  .claimant = { &run->policy, .is_up_to_date = true } },
        .state = input->stored ? state_read(input->stored) : NULL,
    };
    run->planner = (struct planner){ .plan = &run->plan,
                                     .policy = &run->policy,
                                     .catalog = preview_catalog(dry_run->preview),
                                     .cache = dry_run->cache,
                                     .ownership = &shared->ownership,
                                     .total = &shared->total,
                                     .jq = &run->jq.callback,
                                     .total_recent = state_total_recent(run->state),
                                     .now_unix = clock_unix(),
                                     .has_shaped_specs = dry_run->baseline == BASELINE_FILES };
    /* As a leader that has just read everything would find them. */
    run->planner.facts = (struct deletion_facts){ .policy = &run->policy,
                                                  .entries = &run->plan.entries,
                                                  .catalog = run->planner.catalog,
                                                  .ownership = &shared->ownership,
                                                  .now_ms = clock_ms(),
                                                  .leads = true,
                                                  .is_synced = true,
                                                  .watches_are_current = true,
                                                  .catalog_is_current = true,
                                                  .is_confirmed = true,
                                                  .inputs_are_current = true,
                                                  .others_unplanned_ms = UINT64_MAX };
    return set_policy_read(&run->policy, input->set, dry_run->options, err);
}

static void examine_all(struct set_run *run)
{
    plan_mark_all(&run->plan, run->dry_run->cache);
    while (plan_examine(&run->planner))
        continue;
}

/* Renders the set, and makes known which names of other sets it wants. */
static void prepare(struct set_run *run, const struct dry_run *dry_run, struct shared *shared,
                    const struct diff_input *input)
{
    struct desired_apps *desired_apps = NULL;
    struct err err;

    if (set_run_open(run, dry_run, shared, input, &err) < 0 ||
        preview_desired_apps(dry_run->preview, input->set, &desired_apps, &err) < 0) {
        set_diff_add_error(run->set_diff, "%s", err.text);
        return;
    }
    /* A set that was suspended has its Applications from before. */
    if (dry_run->baseline == BASELINE_BUILDING)
        run->policy.suspended = false;
    strategy_read(&run->earlier_strategy, input->earlier_strategy,
                  dry_run->options->enable_progressive_syncs);
    if (input->stored)
        state_restore(&run->planner, input->stored, interned_str(input->stored->progress));
    /* What a takeover would hold is just what a diff is there to show. */
    run->plan.takeover = TAKEOVER_DONE;
    entries_set_desired(&run->plan.entries, desired_apps);
    desired_apps_unref(desired_apps);
    examine_all(run);
}

/* Adds the set's deletions to the total limit, and shows its hand-overs. Those come before all
 * else, since the other set then plans with an Application of its own. */
static void plan_moves(struct set_run *run)
{
    struct prune_outcome outcome = { 0 };

    prune_judge(&run->planner, &outcome);
    entry_list_free(&outcome.ready);
    plan_summary_free(&run->plan.summary);
    add_all_unwanted(run, true);
}

static void plan_set(struct set_run *run)
{
    CLEANUP(plan_outcome_free) struct plan_outcome outcome = { 0 };
    CLEANUP(plan_summary_free) struct plan_summary earlier = { 0 };

    examine_all(run);
    plan_make(&run->planner, &outcome, &earlier);
    add_writes(run);
    add_all_unwanted(run, false);
    add_notes(run);
}

static void shared_open(struct shared *shared, const struct dry_run *dry_run,
                        const struct diff_inputs *inputs)
{
    const struct owned_apps *owned;
    struct err checked_before;
    size_t others = 0;

    deletion_limit_parse(dry_run->options->max_total_deletions, DEFAULT_MAX_TOTAL_DELETIONS,
                         &shared->total.limit, &checked_before);
    map_foreach(&dry_run->cache->owners, owned)
        others += owned->members.count;
    for (size_t i = 0; i < inputs->count; i++)
        others -= app_cache_owned_by(dry_run->cache, inputs->items[i].set_diff->key)->count;
    total_limit_set_share(&shared->total, "", &shared->others, (int64_t)others, 0, NULL);
}

static void shared_free(struct shared *shared)
{
    ownership_free(&shared->ownership);
    total_limit_free(&shared->total);
}

static int compare_inputs(const void *a, const void *b)
{
    return strcmp(((const struct diff_input *)a)->set_diff->key,
                  ((const struct diff_input *)b)->set_diff->key);
}

void dry_run_sets(const struct dry_run *dry_run, struct diff_inputs *inputs)
{
    CLEANUP(shared_free) struct shared shared = { 0 };
    autofree struct set_run *runs = xcalloc(inputs->count + 1, sizeof(*runs));

    if (inputs->count)
        qsort(inputs->items, inputs->count, sizeof(struct diff_input), compare_inputs);
    shared_open(&shared, dry_run, inputs);
    for (size_t i = 0; i < inputs->count; i++)
        prepare(&runs[i], dry_run, &shared, &inputs->items[i]);
    for (size_t i = 0; i < inputs->count; i++)
        if (runs[i].plan.entries.desired_apps)
            plan_moves(&runs[i]);
    for (size_t i = 0; i < inputs->count; i++)
        if (runs[i].plan.entries.desired_apps)
            plan_set(&runs[i]);
    for (size_t i = 0; i < inputs->count; i++)
        set_run_free(&runs[i]);
}

void dry_run_removal(const struct dry_run *dry_run, const struct diff_input *input)
{
    CLEANUP(shared_free) struct shared shared = { 0 };
    CLEANUP(set_run_free) struct set_run run = { 0 };
    struct err err;

    /* An error here was already reported when the base was planned. */
    set_run_open(&run, dry_run, &shared, input, &err);

    /* Only a finalizer gives the controller the time to release them. */
    bool releases =
        !run.policy.sync->deletes && json_array_size(json_at(input->set, "metadata", "finalizers"));
    autofree struct cached_app **owner = app_cache_owned_sorted(dry_run->cache, run.policy.key);

    for (struct cached_app **live = owner; *live; live++) {
        if (releases)
            release(&run, *live);
        else
            add_deletion(&run, *live, APP_PLANNED, NULL);
    }
    if (!releases && run.set_diff->apps.count)
        warnings_add(&run.set_diff->notes, "Kubernetes deletes its Applications, whatever the "
                                           "policy, suspension or deletion limit");
}
