#include "controller/plan/plan.h"

#include "support/clock.h"
#include "template/application/application.h"

void plan_free(struct plan *plan)
{
    free(plan->writes.items);
    free(plan->cleared.items);
    free(plan->taken.items);
    free(plan->rollout.waiting);
    budget_verdict_free(&plan->budget);
    faults_free(&plan->invalid);
    faults_free(&plan->unwritable);
    *plan = (struct plan){ 0 };
}

/* Both digests are as good as random, so XOR tells pairs apart without hashing again. */
static struct digest basis_of(const struct planner *planner, const struct desired *desired)
{
    struct digest basis = desired->digest;

    for (size_t i = 0; i < sizeof(basis.bytes); i++)
        basis.bytes[i] = (char)(basis.bytes[i] ^ planner->rules->digest.bytes[i]);
    return basis;
}

void plan_settle(const struct planner *planner, const struct desired *desired, struct live *live)
{
    live->compared_with = basis_of(planner, desired);
    live->difference = DIFFERENCE_NONE;
    blob_drop(STEAL(live->fault));
}

static bool is_compared(const struct planner *planner, const struct desired *desired,
                        const struct live *live)
{
    return digest_equal(live->compared_with, basis_of(planner, desired));
}

/* Notes the difference, or the fault. Equal text is one blob, and needs no parsing. */
static void compare_anew(const struct planner *planner, const struct desired *desired,
                         struct live *live)
{
    autochange change = { 0 };
    struct err err;

    plan_settle(planner, desired, live);
    if (live->spec == desired->spec && live->metadata == desired->metadata &&
        live->owners == planner->rules->owners)
        return;
    if (change_make(planner->rules, planner->site->schema, desired, live, &change, &err) < 0) {
        live->fault = blob_of(str_of(err.text));
        return;
    }

    json_auto_t *patch = merge_patch_between(change.before, change.after);
    if (patch)
        live->difference = json_at(patch, "spec") ? DIFFERENCE_SPEC : DIFFERENCE_METADATA;
}

/* Brings live->difference up to date. */
static int compare(const struct planner *planner, const struct desired *desired, struct live *live,
                   struct err *err)
{
    if (!is_compared(planner, desired, live))
        compare_anew(planner, desired, live);
    return live->fault ? err_set(err, "%s", live->fault->text) : 0;
}

static bool repeats_name(const struct roster *roster, size_t index)
{
    return index > 0 && strcmp(roster->items[index]->name, roster->items[index - 1]->name) == 0;
}

bool plan_compare(const struct planner *planner, size_t *done, uint64_t deadline)
{
    while (*done < planner->roster->count) {
        size_t index = (*done)++;
        const struct desired *desired = planner->roster->items[index];
        struct live *live = store_get(planner->store, desired->key);

        if (!live || (is_compared(planner, desired, live) && !live->fault) ||
            (live->has_controller && !live_belongs_to(live, planner->rules->key)) ||
            repeats_name(planner->roster, index))
            continue;
        compare_anew(planner, desired, live);
        if (clock_ms() > deadline)
            return false;
    }
    return true;
}

static int check_claim(const struct rules *rules, const struct live *live, struct err *err)
{
    if (live_belongs_to(live, rules->key))
        return 0;
    if (live->family)
        return err_set(err, "is wanted by the ApplicationSet \"%s\", but belongs to \"%s\"",
                       rules->name, key_name(live->family->key));
    if (live->has_controller) {
        struct str controller = live_controller(live);

        return err_set(err, "belongs to the %.*s %.*s",
                       STR_ARG(json_scan_unquote(json_scan_at(controller, "kind"))),
                       STR_ARG(json_scan_at(controller, "name")));
    }
    if (!rules->policy->updates)
        return err_set(err, "exists already, and the policy %s does not let the set take it over",
                       rules->policy->name);
    return 0;
}

static bool may_update(const struct rules *rules, const struct live *live)
{
    return rules->policy->updates && !rules->suspended && !live->suspended;
}

static enum action action_for(const struct planner *planner, const struct desired *desired,
                              struct live *live, struct err *err)
{
    /* A create that would fail. So a rename to a bad name leaves the old Application. */
    if (!live && application_check_name(str_of(desired->name), err) < 0)
        return ACTION_FAULT;
    if (!live)
        return planner->rules->suspended ? ACTION_WITHHELD : ACTION_CREATE;
    if (check_claim(planner->rules, live, err) < 0)
        return ACTION_TAKEN;
    if (compare(planner, desired, live, err) < 0)
        return may_update(planner->rules, live) ? ACTION_FAULT : ACTION_WITHHELD;
    if (live->difference == DIFFERENCE_NONE && !rollout_wants_sync(live))
        return ACTION_NONE;
    return may_update(planner->rules, live) ? ACTION_UPDATE : ACTION_WITHHELD;
}

enum action plan_action(const struct planner *planner, const struct desired *desired,
                        struct err *err)
{
    return action_for(planner, desired, store_get(planner->store, desired->key), err);
}

int plan_validate(const struct planner *planner, size_t index, struct err *err)
{
    const struct roster *roster = planner->roster;
    const struct desired *desired = roster->items[index];

    /* Whatever else is wrong, this is left to count as a failed create, which stops deletions. */
    if (application_check_name(str_of(desired->name), err) < 0)
        return 0;
    if (index + 1 < roster->count && repeats_name(roster, index + 1))
        return err_set(err, "more than one row gives this name");
    if (site_check_project(planner->site, desired->project, err) < 0)
        return -1;
    return site_find_destination(planner->site, desired->server, desired->cluster_name, err) ==
                   DESTINATION_FOUND
               ? 0
               : -1;
}

/* What a plan has found out about one wanted name. */
struct finding {
    struct desired *desired;
    struct live *live;
    enum action action;
    bool is_valid;
};

struct findings {
    struct finding *items;
    size_t count;
    size_t capacity;
};

static void findings_free(struct findings *findings)
{
    free(findings->items);
}

static struct finding examine(const struct planner *planner, size_t index, struct plan *plan)
{
    struct desired *desired = planner->roster->items[index];
    struct finding finding = { .desired = desired,
                               .live = store_get(planner->store, desired->key) };
    struct err err;

    if (finding.live)
        finding.live->plan_mark = planner->store->plans;
    if (finding.live && live_belongs_to(finding.live, planner->rules->key)) {
        finding.live->cleared_for_deletion = false;
        if (!planner->rules->strategy.rolls)
            free(STEAL(finding.live->progress));
    }
    if (plan_validate(planner, index, &err) < 0) {
        faults_add(&plan->invalid, desired->name, err.text);
        return finding;
    }
    finding.is_valid = true;
    finding.action = action_for(planner, desired, finding.live, &err);
    if (finding.action == ACTION_TAKEN || finding.action == ACTION_FAULT)
        faults_add(&plan->unwritable, desired->name, err.text);
    if (finding.live && finding.action != ACTION_UPDATE &&
        !live_belongs_to(finding.live, planner->rules->key))
        VECTOR_PUSH(&plan->taken, finding.live);
    return finding;
}

static const char *obstacle_to_sync(const struct rules *rules, const struct finding *finding)
{
    if (!finding->is_valid)
        return "it is invalid";
    if (finding->action == ACTION_TAKEN || finding->action == ACTION_FAULT)
        return "it cannot be written";
    if (rules->suspended || (finding->live && finding->live->suspended))
        return "it is suspended";
    if (finding->live && finding->live->terminating)
        return "it is being deleted";
    return rules->policy->updates ? NULL : "the policy allows no updates";
}

static void advance_rollout(const struct planner *planner, struct findings *findings,
                            struct plan *plan)
{
    const struct rules *rules = planner->rules;
    const struct map *family = store_family(planner->store, rules->key);
    autofree struct rollout_member *members =
        xcalloc(findings->count + family->count, sizeof(*members));
    size_t count = 0;
    struct live *live;
    struct err err;

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        live = finding->live && live_belongs_to(finding->live, rules->key) ? finding->live : NULL;
        members[count++] = (struct rollout_member){
            .name = finding->desired->name,
            .step = finding->desired->step,
            .live = live,
            .spec_differs = live && (compare(planner, finding->desired, live, &err) < 0 ||
                                     live->difference == DIFFERENCE_SPEC),
            .obstacle = obstacle_to_sync(rules, finding),
        };
    }
    map_foreach(family, live) {
        if (live->plan_mark != planner->store->plans)
            members[count++] =
                (struct rollout_member){ .name = live->name, .step = NO_STEP, .live = live };
    }
    /* A row that failed may be the very Application that a later step should wait for. */
    rollout_advance(&rules->strategy, members, count, planner->roster->failed_rows > 0,
                    clock_unix(), &plan->rollout);

    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];

        if (!members[i].obstacle)
            finding->action = action_for(planner, finding->desired, finding->live, &err);
    }
}

bool plan_may_delete(const struct planner *planner, const struct live *live)
{
    return planner->rules->policy->deletes && !planner->rules->suspended && !live->suspended &&
           !planner->roster->failed_rows;
}

bool plan_abandons_workloads(const struct site *site, const struct live *live)
{
    json_auto_t *destination = NULL;
    struct err err;

    return live_cascades(live) &&
           json_parse(json_scan_at(blob_str(live->spec), "destination"), &destination, &err) == 0 &&
           site_find_destination(site, json_text_at(destination, "server"),
                                 json_text_at(destination, "name"), &err) == DESTINATION_ABSENT;
}

static void plan_deletions(const struct planner *planner, struct hold_memory *hold,
                           struct plan *plan)
{
    const struct rules *rules = planner->rules;
    struct budget budget = { .limit = rules->max_deletions,
                             .recent = rules->recent_deletions,
                             .approval = rules->approval,
                             .family = store_family(planner->store, rules->key),
                             .now = clock_unix() };
    struct lives doomed = { 0 };
    struct live *live;

    map_foreach(budget.family, live) {
        if (live->plan_mark == planner->store->plans || live->terminating)
            continue;
        if (!plan_may_delete(planner, live))
            plan->withheld++;
        else if (live->cleared_for_deletion)
            VECTOR_PUSH(&plan->cleared, live);
        else
            VECTOR_PUSH(&doomed, live);
    }
    lives_sort(doomed.items, doomed.count);

    /* A pause in all deleting must not end a hold. */
    int64_t held_since = hold->since;
    budget_judge(&budget, &doomed, hold, &plan->budget);
    if (rules->suspended || planner->roster->failed_rows)
        hold->since = held_since;
    free(doomed.items);
}

void plan_make(const struct planner *planner, struct hold_memory *hold, struct plan *plan)
{
    CLEANUP(findings_free) struct findings findings = { 0 };

    planner->store->plans++;
    for (size_t i = 0; i < planner->roster->count; i++)
        if (!repeats_name(planner->roster, i))
            VECTOR_PUSH(&findings, examine(planner, i, plan));
    if (planner->rules->strategy.rolls)
        advance_rollout(planner, &findings, plan);
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];

        if (finding->action == ACTION_CREATE || finding->action == ACTION_UPDATE)
            VECTOR_PUSH(&plan->writes, finding->desired);
        plan->adopts |= finding->action == ACTION_UPDATE && !finding->live->family;
        plan->withheld += finding->action == ACTION_WITHHELD;
        plan->fault_may_pass |= finding->action == ACTION_FAULT && finding->live;
    }
    plan_deletions(planner, hold, plan);
}

void plan_restore_progress(const struct planner *planner, struct str entries)
{
    const struct rules *rules = planner->rules;
    struct json_scan scan = json_scan_start(entries);
    struct str entry = { 0 };

    while (rules->strategy.rolls && json_scan_item(&scan, &entry)) {
        struct str name = json_scan_unquote(json_scan_at(entry, "application"));
        autofree char *key = key_beside(rules->key, name);
        struct live *live = store_get(planner->store, key);

        if (live && live_belongs_to(live, rules->key))
            progress_load(live, entry);
    }
}
