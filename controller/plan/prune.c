#include "controller/plan/prune.h"

#include <inttypes.h>

#include "controller/annotations.h"
#include "controller/plan/approvals.h"
#include "controller/plan/dependencies.h"
#include "controller/plan/name_list.h"
#include "controller/plan/successors.h"

#include "support/clock.h"

struct judgement {
    const struct planner *planner;
    struct entry_list unwanted; /* all of them, by name */
    struct entry_list judged;   /* those that are neither withheld nor counted */
    struct entry_list held;
    struct entry_list pending;
    struct successors successors;
    const char *dependant; /* the name of a set that goes first, or NULL */
    char *limit_reason;    /* why the set's own limit holds them; NULL if it does not */
    bool is_held_by_total;
};

static void judgement_free(struct judgement *judgement)
{
    entry_list_free(&judgement->unwanted);
    entry_list_free(&judgement->judged);
    entry_list_free(&judgement->held);
    entry_list_free(&judgement->pending);
    free(judgement->limit_reason);
}

enum deletion_kind prune_kind_of(const struct planner *planner, const struct plan_entry *entry)
{
    return ownership_claims(planner->ownership, entry->key) ? DELETION_HAND_OVER : DELETION_PRUNE;
}

static unsigned ask_gate(const struct planner *planner, const struct plan_entry *entry)
{
    return deletion_blockers(&planner->facts, entry, app_cache_get(planner->cache, entry->key),
                             prune_kind_of(planner, entry));
}

/* ---- Limits ---- */

static bool is_preview(const struct planner *planner, const struct unwanted *unwanted)
{
    return unwanted->was_preview && planner->plan->entries.desired_apps->is_preview;
}

/* Previews are meant to come and go, so only a limit that the user gave covers them. */
static bool own_limit_counts(const struct planner *planner, const struct plan_entry *entry)
{
    struct deletion_limit limit = planner->policy->max_deletions;

    return limit.is_set && !(limit.is_default && is_preview(planner, entry->unwanted)) &&
           prune_kind_of(planner, entry) == DELETION_PRUNE;
}

static bool total_limit_counts(const struct planner *planner, const struct plan_entry *entry)
{
    return planner->total->limit.is_set && !planner->policy->has_own_limit &&
           !entry->unwanted->is_approved && !is_preview(planner, entry->unwanted) &&
           prune_kind_of(planner, entry) == DELETION_PRUNE;
}

/* The clock stands still during a hold, so that waiting does not end it. */
static int64_t window_end(const struct planner *planner)
{
    return planner->plan->held_since ? planner->plan->held_since : planner->now_unix;
}

static char *describe_limit(const char *limit, int64_t most, int64_t went)
{
    autofree char *others = went ? xformat(", and %" PRId64 " went already", went) : xstrdup("");

    return xformat("%s is %" PRId64 " in ten minutes%s", limit, most, others);
}

static void judge_own_limit(struct judgement *judgement)
{
    const struct planner *planner = judgement->planner;
    struct deletion_limit limit = planner->policy->max_deletions;
    int64_t recent = recent_deletions_count(planner->policy->recent_deletions, window_end(planner));
    int64_t base = judgement->successors.base + recent;
    int64_t most = deletion_limit_of(limit, base);
    int64_t approved = 0;
    int64_t count = 0;

    for (size_t i = 0; i < judgement->judged.count; i++) {
        const struct plan_entry *entry = judgement->judged.items[i];

        count += own_limit_counts(planner, entry);
        approved += own_limit_counts(planner, entry) && entry->unwanted->is_approved;
    }
    free(STEAL(judgement->limit_reason));
    if (count && recent + count > most)
        judgement->limit_reason = describe_limit("the limit", most, recent + approved);
    else if (count && limit.is_default && MAX(base, count) > 1 &&
             !planner->plan->entries.desired_apps->count)
        judgement->limit_reason = xstrdup("the set would be left empty");
}

static void judge_total_limit(struct judgement *judgement, bool is_paused)
{
    const struct planner *planner = judgement->planner;
    struct total_share *share = &planner->plan->share;
    int64_t pending = 0;

    for (size_t i = 0; i < judgement->judged.count; i++)
        pending += total_limit_counts(planner, judgement->judged.items[i]);
    total_limit_set_share(planner->total, planner->plan->key, share, judgement->successors.base,
                          is_paused ? share->pending : pending, planner->total_recent);
    total_limit_judge(planner->total, planner->now_unix);
    judgement->is_held_by_total = pending && planner->total->held_since;
}

/* Whether the receiver would leave the Application in its project and at its destination. */
static bool stays_in_place(const struct planner *planner, const struct plan_entry *entry)
{
    const struct claim *receiver = ownership_receiver(planner->ownership, entry->key);
    autobuf live_scratch = { 0 };
    autobuf desired_scratch = { 0 };

    if (!receiver)
        return true;

    struct str now = compressed_str(app_cache_get(planner->cache, entry->key)->spec, &live_scratch);
    struct str then = compressed_str(receiver->entry->desired->spec, &desired_scratch);
    struct str from = json_scan_at(now, "destination");
    struct str to = json_scan_at(then, "destination");
    return str_equal(json_scan_at(now, "project"), json_scan_at(then, "project")) &&
           str_equal(json_scan_at(from, "namespace"), json_scan_at(to, "namespace")) &&
           str_equal(catalog_server_of(planner->catalog, from),
                     catalog_server_of(planner->catalog, to));
}

static void judge_entry(const struct judgement *judgement, struct plan_entry *entry)
{
    const struct planner *planner = judgement->planner;
    struct unwanted *unwanted = entry->unwanted;
    bool own = own_limit_counts(planner, entry);
    bool total = total_limit_counts(planner, entry);
    bool is_prune = prune_kind_of(planner, entry) == DELETION_PRUNE;

    if (!unwanted->is_approved)
        unwanted->due_ms = unwanted->since_ms + planner->policy->grace_period_ms;
    unwanted->is_within_limits = unwanted->is_approved || !((own && judgement->limit_reason) ||
                                                            (total && judgement->is_held_by_total));
    /* Another set's claim can come or go before the next plan. What was judged as a prune must not
     * then pass as a hand-over, nor the other way round. */
    unwanted->needs_no_count = is_prune && !own && !total;
    unwanted->may_change_owner =
        unwanted->is_approved ||
        (!is_prune && planner->policy->sync->deletes && stays_in_place(planner, entry));
}

/* Fills `held` and `pending`, and each entry's blockers. */
static void judge(struct judgement *judgement)
{
    const struct planner *planner = judgement->planner;
    /* An approved one is still pending while it waits for one of these. */
    const unsigned waits =
        GUARD_BIT(GUARD_SUCCESSOR) | GUARD_BIT(GUARD_RECEIVER) | GUARD_BIT(GUARD_DEPENDANTS);

    judgement->successors = successors_find(planner, &judgement->unwanted);
    judgement->dependant = dependencies_check_deletions(planner, &judgement->unwanted);
    planner->plan->resumes_deletions = false;
    judge_own_limit(judgement);
    judge_total_limit(judgement, planner->policy->suspended ||
                                     planner->plan->entries.desired_apps->failed_rows);
    judgement->held.count = 0;
    judgement->pending.count = 0;
    for (size_t i = 0; i < judgement->judged.count; i++)
        judge_entry(judgement, judgement->judged.items[i]);
    for (size_t i = 0; i < judgement->unwanted.count; i++) {
        struct plan_entry *entry = judgement->unwanted.items[i];
        unsigned blockers = entry->unwanted->blockers = ask_gate(planner, entry);

        if (blockers & GUARDS_THAT_WITHHOLD)
            continue;
        if (blockers & GUARDS_THAT_HOLD)
            VECTOR_PUSH(&judgement->held, entry);
        else if (blockers & waits ||
                 (!entry->unwanted->is_approved && planner->policy->grace_period_ms))
            VECTOR_PUSH(&judgement->pending, entry);
    }
}

/* ---- Messages ---- */

char *prune_explain(const struct unwanted *unwanted)
{
    if (unwanted->generator)
        return xformat("the set's %s generator no longer gives it", unwanted->generator);
    return xstrdup(unwanted->by_edit ? "an edit of the set dropped it"
                                     : "no row of the set gives it");
}

static void write_subject(struct buf *out, const struct planner *planner,
                          const struct entry_list *list, const char *state)
{
    CLEANUP(name_list_free) struct name_list names = { 0 };
    size_t moves = 0;

    for (size_t i = 0; i < list->count; i++) {
        name_list_add(&names, entry_name(list->items[i]));
        moves += prune_kind_of(planner, list->items[i]) == DELETION_HAND_OVER;
    }
    buf_format(out, "the %s of %zu Application%s %s (",
               !moves                 ? "deletion"
               : moves == list->count ? "hand-over"
                                      : "deletion or hand-over",
               list->count, list->count == 1 ? "" : "s", state);
    name_list_write(out, &names);
    buf_add_text(out, "): ");
}

static unsigned blockers_of(const struct entry_list *list)
{
    unsigned blockers = 0;

    for (size_t i = 0; i < list->count; i++)
        blockers |= list->items[i]->unwanted->blockers;
    return blockers;
}

static char *describe_hold(const struct judgement *judgement)
{
    const struct planner *planner = judgement->planner;
    const struct total_limit *total = planner->total;
    unsigned blockers = blockers_of(&judgement->held);
    autobuf text = { 0 };

    autofree char *of_all = describe_limit("the limit for all sets", total->most, total->recent);
    write_subject(&text, planner, &judgement->held, "is held");
    if (blockers & GUARD_BIT(GUARD_LIMIT))
        buf_add_text(&text, judgement->limit_reason ? judgement->limit_reason : of_all);
    else if (planner->policy->sync->deletes)
        buf_add_text(&text, "the other set would change the project or the destination");
    else
        buf_format(&text, "the policy is %s", planner->policy->sync->name);
    buf_format(&text, ". To go ahead, annotate the set with " APPROVE_DELETIONS_ANNOTATION "=%s",
               planner->plan->summary.held_token.text);
    return buf_take(&text);
}

static char *describe_pending(const struct judgement *judgement)
{
    const struct planner *planner = judgement->planner;
    const struct plan_entry *first = judgement->pending.items[0];
    unsigned blockers = blockers_of(&judgement->pending);
    autobuf text = { 0 };

    for (size_t i = 0; i < judgement->pending.count; i++)
        if (judgement->pending.items[i]->unwanted->since_ms < first->unwanted->since_ms)
            first = judgement->pending.items[i];

    autofree char *cause = prune_explain(first->unwanted);
    int64_t seconds = (int64_t)((planner->policy->grace_period_ms + SECOND_MS - 1) / SECOND_MS);
    write_subject(&text, planner, &judgement->pending, "is pending");
    if (first->unwanted->is_approved)
        buf_format(&text, "\"%s\" is approved, and %s", entry_name(first), cause);
    else
        buf_format(&text, "\"%s\" goes no sooner than %s, as %s", entry_name(first),
                   timestamp_format(first->unwanted->since_unix + seconds).text, cause);
    if (blockers & GUARD_BIT(GUARD_SUCCESSOR))
        buf_format(&text, ". No workloads are deleted until the new Application \"%s\" has synced",
                   judgement->successors.awaited);
    if (blockers & GUARD_BIT(GUARD_DEPENDANTS))
        buf_format(&text, ". The set \"%s\" depends on this one, and goes first",
                   judgement->dependant);
    if (blockers & GUARD_BIT(GUARD_RECEIVER))
        buf_add_text(&text, ". The set that wants the name cannot take it over now");
    if (blockers & GUARD_BIT(GUARD_CLAIMED) && planner->facts.failing_set)
        buf_format(&text,
                   ". The set \"%s\" fails and may want the name, so this waits up to ten minutes",
                   planner->facts.failing_set);
    if (*planner->plan->summary.pending_token.text)
        buf_format(&text,
                   ". To go ahead now, annotate the set with " APPROVE_DELETIONS_ANNOTATION "=%s",
                   planner->plan->summary.pending_token.text);
    return buf_take(&text);
}

/* ---- The whole ---- */

static bool has_unapproved(const struct entry_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i]->unwanted->is_approved)
            return true;
    return false;
}

/* No event tells that another set has begun to fail, or has taken too long. */
static bool awaits_other_plans(const struct planner *planner, unsigned blockers)
{
    return !(blockers & GUARD_BIT(GUARD_GRACE_PERIOD)) &&
           (blockers & GUARD_BIT(GUARD_CLAIMED) ||
            (blockers & GUARD_BIT(GUARD_DEPENDANTS) &&
             planner->facts.others_unplanned_ms != UINT64_MAX));
}

static void sum_up(const struct judgement *judgement, struct prune_outcome *outcome)
{
    struct plan_summary *summary = &judgement->planner->plan->summary;

    for (size_t i = 0; i < judgement->unwanted.count; i++) {
        struct plan_entry *entry = judgement->unwanted.items[i];
        unsigned blockers = entry->unwanted->blockers;

        summary->withheld += (blockers & GUARDS_THAT_WITHHOLD) != 0;
        if (!(blockers & ~(GUARDS_TO_OPEN | GUARDS_OF_CACHES)) &&
            !is_preview(judgement->planner, entry->unwanted))
            outcome->last_due_ms = MAX(outcome->last_due_ms, entry->unwanted->due_ms);
        if (!blockers)
            VECTOR_PUSH(&outcome->ready, entry);
        else if (!(blockers & ~(GUARDS_TO_OPEN | GUARDS_OF_CACHES)))
            outcome->next_guards |= blockers;
        else if (awaits_other_plans(judgement->planner, blockers))
            outcome->wake_ms = judgement->planner->facts.now_ms + SECOND_MS;
        else if (blockers & GUARD_BIT(GUARD_GRACE_PERIOD) && entry->unwanted->due_ms &&
                 (!outcome->wake_ms || entry->unwanted->due_ms < outcome->wake_ms))
            outcome->wake_ms = entry->unwanted->due_ms;
    }
    summary->held_count = judgement->held.count;
    summary->pending_count = judgement->pending.count;
    if ((summary->held_count || summary->pending_count) &&
        judgement->successors.count > judgement->unwanted.count)
        summary->successors = judgement->successors.count;
    if (judgement->held.count) {
        summary->held_token = approvals_offer(judgement->planner->plan, &judgement->held, false);
        summary->held = describe_hold(judgement);
    }
    if (judgement->pending.count) {
        bool awaits_successor = blockers_of(&judgement->pending) & GUARD_BIT(GUARD_SUCCESSOR);

        if (awaits_successor || has_unapproved(&judgement->pending))
            summary->pending_token =
                approvals_offer(judgement->planner->plan, &judgement->pending, awaits_successor);
        summary->pending = describe_pending(judgement);
    }
}

/* For a set with nothing to prune. Pruned Applications that are still terminating are in the total
 * limit's base already, as recent deletions. */
static int64_t count_remaining(const struct planner *planner)
{
    const struct map *owned = app_cache_owned_by(planner->cache, planner->policy->key);
    size_t count = owned->count;
    const struct cached_app *live;

    if (recent_deletions_count(planner->total_recent, planner->now_unix)) {
        map_foreach(owned, live)
            count -= live->terminating;
    }
    return (int64_t)MIN(count, planner->plan->entries.desired_apps->count);
}

void prune_judge(const struct planner *planner, struct prune_outcome *outcome)
{
    CLEANUP(judgement_free) struct judgement judgement = { .planner = planner };
    struct plan *plan = planner->plan;

    entries_collect(&plan->entries, ACTION_UNWANTED, &judgement.unwanted);
    approvals_void_late_ones(planner, &judgement.unwanted);
    if (judgement.unwanted.count == 0) {
        judgement.successors.base = count_remaining(planner);
        judge_total_limit(&judgement, false);

        plan->resumes_deletions = false;
        plan->held_since = 0;
        return;
    }
    entry_list_sort(&judgement.unwanted);
    for (size_t i = 0; i < judgement.unwanted.count; i++) {
        struct plan_entry *entry = judgement.unwanted.items[i];

        /* One that was counted for a prune is judged anew when another set comes to want it. */
        if (prune_kind_of(planner, entry) == DELETION_HAND_OVER)
            entry->unwanted->is_counted = false;
        if (!entry->unwanted->is_counted && !(ask_gate(planner, entry) & GUARDS_THAT_WITHHOLD))
            VECTOR_PUSH(&judgement.judged, entry);
    }
    approvals_recognise(planner, &judgement.judged);
    /* One that has been counted may have come to wait for a successor since. */
    approvals_apply(planner, &judgement.unwanted);
    do {
        judge(&judgement);
        approvals_recognise(planner, &judgement.held);
        approvals_recognise(planner, &judgement.pending);
    } while (approvals_apply(planner, &judgement.unwanted));
    sum_up(&judgement, outcome);

    /* A suspension or a failed row empties the list of deletions. Keep the hold's start, or earlier
     * deletions would age out of the window and release the held ones. */
    if (judgement.held.count)
        plan->held_since = window_end(planner);
    else if (!planner->policy->suspended && !plan->entries.desired_apps->failed_rows)
        plan->held_since = 0;
}

void prune_begin_count(const struct planner *planner, struct deletion_records *records)
{
    const struct total_limit *total = planner->total;
    autoentries unwanted = { 0 };
    size_t own = 0;
    size_t in_total = 0;

    entries_collect(&planner->plan->entries, ACTION_UNWANTED, &unwanted);
    for (size_t i = 0; i < unwanted.count; i++) {
        struct plan_entry *entry = unwanted.items[i];

        entry->unwanted->is_being_counted = entry->unwanted->blockers == GUARD_BIT(GUARD_COUNTED);
        own += entry->unwanted->is_being_counted && own_limit_counts(planner, entry);
        in_total += entry->unwanted->is_being_counted && total_limit_counts(planner, entry);
    }
    *records = (struct deletion_records){ 0 };
    if (own)
        records->recent = recent_deletions_add(planner->policy->recent_deletions,
                                               window_end(planner), planner->now_unix, own);
    if (in_total)
        records->total_recent = recent_deletions_add(
            planner->total_recent, total->held_since ? total->held_since : planner->now_unix,
            planner->now_unix, in_total);
}

void prune_end_count(struct plan *plan, bool is_stored)
{
    struct plan_entry *entry;

    LIST_FOREACH(entry, &plan->entries.with_action[ACTION_UNWANTED], link)
    {
        if (!entry->unwanted)
            continue;
        entry->unwanted->is_counted |= is_stored && entry->unwanted->is_being_counted;
        entry->unwanted->is_being_counted = false;
    }
}

void prune_void_counts(struct plan *plan)
{
    struct plan_entry *entry;

    LIST_FOREACH(entry, &plan->entries.with_action[ACTION_UNWANTED], link)
    {
        if (entry->unwanted)
            entry->unwanted->is_counted = entry->unwanted->is_being_counted = false;
    }
}
