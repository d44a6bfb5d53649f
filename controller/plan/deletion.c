/* When may an Application be deleted? Only when every guard in the table at the end of this file
 * that covers its kind of deletion passes, which is asked again before each attempt.
 *
 *   PRUNE      its set no longer wants it
 *   HAND_OVER  likewise, but another set wants its name, so it changes owner instead
 *   TEARDOWN   its set is being deleted, with deletionOrder: Reverse. As for the garbage
 *              collector, no suspension, grace period or limit applies
 *   SET        the last step of a teardown, which removes the set's own finalizer
 *
 * Removing its resources finalizer before the deletion passes the same gate. An update that follows
 * a template without that finalizer does not, as it deletes nothing. Nor does the garbage
 * collector, which deletes the Applications of any other deleted set by itself.
 *
 * A token in appsetd/approve-deletions (approvals.h) opens GUARD_LIMIT, GUARD_CHANGE_OF_OWNER and
 * GUARD_GRACE_PERIOD, and ends the wait for another set that cannot be generated. Only a token that
 * was offered during the wait for a successor opens GUARD_SUCCESSOR. Nothing opens the others. */
#include "controller/plan/deletion.h"

#include "support/clock.h"

/* A deletion that is delayed for longer after its fresh read, as by a failing server, gets another.
 */
#define FRESH_READ_LASTS_MS MINUTE_MS

/* One question to the gate. `unwanted` is zero for an Application that is wanted. */
struct request {
    const struct deletion_facts *facts;
    const struct plan_entry *entry;
    const struct unwanted *unwanted;
    const struct cached_app *live;
    enum deletion_kind kind;
};

enum strip deletion_strips(const struct deletion_facts *facts, const struct cached_app *live)
{
    const struct desired_apps *desired_apps = facts->entries->desired_apps;
    json_auto_t *destination = NULL;
    autobuf scratch = { 0 };
    struct err err;

    if (!cached_app_cascades(live))
        return STRIP_NOTHING;
    if (desired_apps && desired_apps->preserves_resources)
        return STRIP_TO_PRESERVE;

    struct str spec = compressed_str(live->spec, &scratch);
    if (json_parse(json_scan_at(spec, "destination"), &destination, &err) == 0 &&
        catalog_find_destination(facts->catalog, json_text_at(destination, "server"),
                                 json_text_at(destination, "name"), &err) == DESTINATION_ABSENT)
        return STRIP_FOR_LOST_CLUSTER;
    return STRIP_NOTHING;
}

/* ---- The guards. Each is true if it lets the deletion pass. ---- */

static bool leads(const struct request *request)
{
    return request->facts->leads;
}

static bool is_synced(const struct request *request)
{
    return request->facts->is_synced;
}

/* A namesake of the Application that was judged is another one. */
static bool is_owned(const struct request *request)
{
    const struct cached_app *live = request->live;

    return live && !live->terminating && cached_app_belongs_to(live, request->facts->policy->key) &&
           (request->kind == DELETION_TEARDOWN ||
            (request->entry && request->entry->uid == live->uid));
}

static bool is_unwanted(const struct request *request)
{
    return request->entry && !request->entry->desired && request->entry->unwanted;
}

static bool policy_deletes(const struct request *request)
{
    return request->facts->policy->sync->deletes;
}

static bool set_is_active(const struct request *request)
{
    return !request->facts->policy->suspended;
}

static bool app_is_active(const struct request *request)
{
    return request->live && !request->live->suspended;
}

/* A row that failed may be the one that gives this name. */
static bool all_rows_render(const struct request *request)
{
    const struct desired_apps *desired_apps = request->facts->entries->desired_apps;

    return desired_apps && desired_apps->failed_rows == 0;
}

/* If another controller served the set last, a deletion that it did not make waits for approval.
 * takeover.c decides. */
static bool is_past_takeover(const struct request *request)
{
    return request->entry && !request->entry->is_held_for_takeover;
}

/* No other set wants the name, or may be about to. A set says what it wants only when it is
 * planned. So every other set of the namespace must have been planned since this one read its
 * inputs afresh, if it had a change to plan, and none may have just begun to fail. */
static bool is_unclaimed(const struct request *request)
{
    const struct deletion_facts *facts = request->facts;

    return request->entry && !ownership_claims(facts->ownership, request->entry->key) &&
           (facts->policy->grace_period_ms == 0 ||
            (facts->others_unplanned_ms >
                 MAX(request->unwanted->due_ms, facts->fresh_read_ended_ms) &&
             (!facts->failing_set || request->unwanted->is_approved)));
}

/* Sets match their Applications by name, but the garbage collector by uid. One that an earlier set
 * of this name left behind is already being collected. */
static bool has_receiver(const struct request *request)
{
    return request->live &&
           cached_app_has_controller_in(request->live, request->facts->policy->owners) &&
           ownership_receiver(request->facts->ownership, request->live->key);
}

/* The policy deletes, and the receiver keeps its project and destination; or it is approved. */
static bool may_change_owner(const struct request *request)
{
    return request->unwanted->may_change_owner;
}

/* With all that is unwanted now or went in the last ten minutes, it fits the set's limit and the
 * total one, and the set is not left empty; or it is approved. prune.c counts. */
static bool is_within_limits(const struct request *request)
{
    return request->unwanted->is_within_limits;
}

/* The Application that replaces this one may be among those that could not be written. */
static bool writes_are_done(const struct request *request)
{
    const size_t *counts = request->facts->entries->counts;

    return counts[ACTION_CREATE] + counts[ACTION_UPDATE] + counts[ACTION_CONFLICT] +
               counts[ACTION_FAULT] + counts[ACTION_COMPARING] ==
           0;
}

/* No Application that came with the same change, and may replace it, has yet to be created or to
 * sync for the first time. successors.c finds them. */
static bool successors_have_synced(const struct request *request)
{
    return request->unwanted->successors_have_synced;
}

/* No set that depends on this one has an Application that is leaving the same cluster. */
static bool dependants_are_gone(const struct request *request)
{
    return request->unwanted->dependants_are_gone;
}

static bool grace_period_is_over(const struct request *request)
{
    return request->unwanted->due_ms && request->facts->now_ms >= request->unwanted->due_ms;
}

static bool is_next_in_reverse(const struct request *request)
{
    return request->live && request->live == request->facts->next_in_reverse;
}

static bool watches_are_current(const struct request *request)
{
    return request->facts->watches_are_current;
}

/* With an old list of clusters, one that exists could be taken for gone, and its workloads left
 * behind. A teardown reads nothing else from the catalog. */
static bool catalog_is_current(const struct request *request)
{
    return request->facts->catalog_is_current ||
           (request->kind == DELETION_TEARDOWN && request->facts->is_synced && request->live &&
            deletion_strips(request->facts, request->live) != STRIP_FOR_LOST_CLUSTER);
}

static bool inputs_are_current(const struct request *request)
{
    return request->facts->inputs_are_current;
}

/* Since the grace period ended (`due_ms`), and within the last minute, the set's inputs were read
 * again without any cache. */
static bool was_read_afresh(const struct request *request)
{
    const struct deletion_facts *facts = request->facts;

    return request->unwanted->due_ms &&
           (facts->policy->grace_period_ms == 0 ||
            (facts->fresh_read_began_ms >= request->unwanted->due_ms &&
             facts->now_ms <= facts->fresh_read_ended_ms + FRESH_READ_LASTS_MS));
}

/* The receiver may have been edited or deleted, and the watch not show it yet. */
static bool sets_are_verified(const struct request *request)
{
    const struct deletion_facts *facts = request->facts;

    return request->unwanted->due_ms && facts->sets_verified_ms >= request->unwanted->due_ms &&
           facts->now_ms <= facts->sets_verified_ms + FRESH_READ_LASTS_MS;
}

/* The set was read from the API server, and not from the watch, since its last pass and since
 * another writer last changed an owner. */
static bool is_confirmed(const struct request *request)
{
    return request->facts->is_confirmed;
}

/* Stored first, so that a crash cannot make the limits forget it. One that no limit covers needs no
 * count. */
static bool is_counted(const struct request *request)
{
    return request->unwanted->is_counted || request->unwanted->needs_no_count;
}

enum {
    PRUNE = DELETION_PRUNE,
    HAND_OVER = DELETION_HAND_OVER,
    TEARDOWN = DELETION_TEARDOWN,
    UNWANTED = PRUNE | HAND_OVER,
    ANY_APP = UNWANTED | TEARDOWN,
    ALL = ANY_APP | DELETION_SET,
};

/* clang-format off */
static const struct {
    bool (*passes)(const struct request *request);
    unsigned kinds;
    const char *reason;
} guards[GUARD_KINDS] = {
    [GUARD_LEADER]          = { leads, ALL, "this replica does not write" },
    [GUARD_SYNCED]          = { is_synced, ALL, "a cache is being listed" },
    [GUARD_OWNED]           = { is_owned, ANY_APP, "it is gone, going or another's" },
    [GUARD_WANTED]          = { is_unwanted, UNWANTED, "the set wants it" },
    [GUARD_POLICY]          = { policy_deletes, PRUNE | TEARDOWN, "the policy forbids deletion" },
    [GUARD_SET_SUSPENDED]   = { set_is_active, UNWANTED, "the set is suspended" },
    [GUARD_APP_SUSPENDED]   = { app_is_active, UNWANTED, "the Application is suspended" },
    [GUARD_ROWS]            = { all_rows_render, UNWANTED, "some rows do not render" },
    [GUARD_TAKEOVER]        = { is_past_takeover, UNWANTED, "the takeover waits for approval" },
    [GUARD_CLAIMED]         = { is_unclaimed, PRUNE, "another set wants it, or may" },
    [GUARD_RECEIVER]        = { has_receiver, HAND_OVER, "another set wants it, and cannot take it" },
    [GUARD_CHANGE_OF_OWNER] = { may_change_owner, HAND_OVER, "its hand-over needs approval" },
    [GUARD_LIMIT]           = { is_within_limits, PRUNE, "the deletion limit is exceeded" },
    [GUARD_WRITES_FIRST]    = { writes_are_done, PRUNE, "another Application cannot be written" },
    [GUARD_SUCCESSOR]       = { successors_have_synced, PRUNE, "its successor has never synced" },
    [GUARD_DEPENDANTS]      = { dependants_are_gone, PRUNE, "a set that depends on it goes first" },
    [GUARD_GRACE_PERIOD]    = { grace_period_is_over, UNWANTED, "its grace period is not over" },
    [GUARD_ORDER]           = { is_next_in_reverse, TEARDOWN, "another Application goes first" },
    [GUARD_WATCHES]         = { watches_are_current, ALL,
                                "the watch of ApplicationSets or Applications is not current" },
    [GUARD_CATALOG]         = { catalog_is_current, ANY_APP,
                                "the list of clusters or projects is not current" },
    [GUARD_INPUTS]          = { inputs_are_current, UNWANTED, "an input of the set is not current" },
    [GUARD_FRESH_READ]      = { was_read_afresh, UNWANTED, "the inputs are to be read afresh" },
    [GUARD_SETS_VERIFIED]   = { sets_are_verified, HAND_OVER, "the sets are to be read afresh" },
    [GUARD_CONFIRMED]       = { is_confirmed, ANY_APP, "the set is to be read afresh" },
    [GUARD_COUNTED]         = { is_counted, PRUNE, "its deletion is not yet counted" },
};
/* clang-format on */

unsigned deletion_blockers(const struct deletion_facts *facts, const struct plan_entry *entry,
                           const struct cached_app *live, enum deletion_kind kind)
{
    static const struct unwanted wanted;
    struct request request = { facts, entry, entry && entry->unwanted ? entry->unwanted : &wanted,
                               live, kind };
    unsigned blockers = 0;

    if (!facts->policy || !facts->entries || !facts->ownership)
        return GUARD_BIT(GUARD_KINDS) - 1;
    for (unsigned guard = 0; guard < GUARD_KINDS; guard++)
        if (guards[guard].kinds & kind && !guards[guard].passes(&request))
            blockers |= GUARD_BIT(guard);
    return blockers;
}

const char *deletion_explain(unsigned blockers)
{
    return blockers ? guards[__builtin_ctz(blockers)].reason : "nothing blocks it";
}
