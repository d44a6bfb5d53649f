/* The deletion gate, guard by guard, and the limits that the planner judges before it asks. */
#include "controller/plan/plan.h"
#include "support/clock.h"
#include "tests/unit/unit.h"

enum { NOW = 100000, NOW_MS = 500000, GRACE_MS = 60000, APPS = 10 };

/* The set "web" owns the Applications "a" to "j". The set "other" may claim "a". */
struct fixture {
    struct controller_options options;
    struct app_cache cache;
    struct catalog catalog;
    struct ownership ownership;
    struct total_limit total;
    struct set_policy policy;
    struct set_policy other_policy;
    struct plan plan;
    struct plan other;
    struct planner planner;
    struct desired_apps desired_apps;
    struct plan_entry *entry; /* of "a" */
    struct cached_app *live;
};

static void add_application(struct fixture *fixture, char name)
{
    autofree char *text =
        xformat("{\"metadata\":{\"finalizers\":[\"resources-finalizer.argocd.argoproj.io\"],"
                "\"name\":\"%c\",\"namespace\":\"n\",\"uid\":\"%c\",\"ownerReferences\":[{"
                "\"apiVersion\":\"argoproj.io/v1alpha1\",\"controller\":true,\"kind\":"
                "\"ApplicationSet\",\"name\":\"web\",\"uid\":\"web\"}]},"
                "\"spec\":{\"destination\":{\"server\":\"s\"},\"project\":\"p\"}}",
                name, name);

    app_cache_on_event(WATCH_CHANGED, str_of(text), &fixture->cache);
}

static void read_policy(struct fixture *fixture, struct set_policy *policy, const char *name,
                        const char *recent)
{
    json_auto_t *set = json_pack("{s{sssssss{ss}}}", "metadata", "namespace", "n", "name", name,
                                 "uid", name, "annotations", "appsetd/recent-deletions", recent);
    struct err err;

    assert_succeeds(set_policy_read(policy, set, &fixture->options, &err));
}

static struct desired *make_desired(char name, const struct cached_app *like)
{
    struct desired *desired = xcalloc(1, sizeof(*desired) + sizeof("n/a"));

    (void)snprintf(desired->key, sizeof("n/a"), "n/%c", name);
    desired->refs = 1;
    desired->name = desired->key + 2;
    desired->project = "p";
    desired->server = "s";
    desired->cluster_name = "";
    desired->spec = compressed_ref(like->spec);
    desired->metadata = compressed_ref(like->metadata);
    return desired;
}

/* The first `unwanted` Applications are, since a grace period ago. */
static void fixture_open(struct fixture *fixture, size_t unwanted, const char *limit,
                         const char *recent)
{
    *fixture = (struct fixture){
        .options = { .max_deletions = limit, .deletion_grace_period_ms = GRACE_MS },
        .plan = { .key = "n/web", .claimant.policy = &fixture->policy },
        .other = { .key = "n/other", .claimant = { &fixture->other_policy, true } },
        .desired_apps.refs = 1,
    };
    read_policy(fixture, &fixture->policy, "web", recent);
    read_policy(fixture, &fixture->other_policy, "other", "");
    for (size_t i = 0; i < APPS; i++)
        add_application(fixture, (char)('a' + i));
    fixture->live = app_cache_get(&fixture->cache, "n/a");
    for (size_t i = unwanted; i < APPS; i++)
        VECTOR_PUSH(&fixture->desired_apps, make_desired((char)('a' + i), fixture->live));
    interned_update(&fixture->policy.owners, interned_str(fixture->live->owners));

    struct deletion_facts facts = { .policy = &fixture->policy,
                                    .entries = &fixture->plan.entries,
                                    .catalog = &fixture->catalog,
                                    .ownership = &fixture->ownership,
                                    .now_ms = NOW_MS - GRACE_MS,
                                    .leads = true,
                                    .is_synced = true,
                                    .watches_are_current = true,
                                    .catalog_is_current = true,
                                    .is_confirmed = true,
                                    .inputs_are_current = true,
                                    .fresh_read_began_ms = NOW_MS,
                                    .fresh_read_ended_ms = NOW_MS,
                                    .sets_verified_ms = NOW_MS,
                                    .others_unplanned_ms = UINT64_MAX,
                                    .next_in_reverse = fixture->live };
    fixture->planner = (struct planner){ .plan = &fixture->plan,
                                         .policy = &fixture->policy,
                                         .catalog = &fixture->catalog,
                                         .cache = &fixture->cache,
                                         .ownership = &fixture->ownership,
                                         .total = &fixture->total,
                                         .facts = facts,
                                         .now_unix = NOW };
    entries_set_desired(&fixture->plan.entries, &fixture->desired_apps);
    plan_mark_all(&fixture->plan, &fixture->cache);
    while (plan_examine(&fixture->planner))
        continue;
    fixture->entry = entries_find(&fixture->plan.entries, "n/a");
    fixture->planner.facts.now_ms = NOW_MS;
}

static void fixture_close(struct fixture *fixture)
{
    plan_free(&fixture->plan, &fixture->ownership, &fixture->total);
    plan_free(&fixture->other, &fixture->ownership, &fixture->total);
    for (size_t i = 0; i < fixture->desired_apps.count; i++)
        desired_unref(fixture->desired_apps.items[i]);
    free(fixture->desired_apps.items);
    set_policy_free(&fixture->policy);
    set_policy_free(&fixture->other_policy);
    ownership_free(&fixture->ownership);
    total_limit_free(&fixture->total);
    app_cache_free(&fixture->cache);
}

static void make_plan(struct fixture *fixture)
{
    CLEANUP(plan_outcome_free) struct plan_outcome outcome = { 0 };
    CLEANUP(plan_summary_free) struct plan_summary earlier = { 0 };

    plan_make(&fixture->planner, &outcome, &earlier);
}

static void add_claim(struct fixture *fixture)
{
    struct plan_entry *entry = entries_touch(&fixture->other.entries, "n/a");

    if (!entry->desired)
        entry->desired = make_desired('a', fixture->live);
    entries_set_action(&fixture->other.entries, entry, ACTION_CONFLICT);
    ownership_set_claim(&fixture->ownership, &fixture->other.claimant, entry, true);
}

static void make_guard_block(struct fixture *fixture, enum guard guard)
{
    struct deletion_facts *facts = &fixture->planner.facts;
    struct unwanted *unwanted = fixture->entry->unwanted;
    struct err err;

    /* clang-format off */
    switch (guard) {
    case GUARD_LEADER:          facts->leads = false; break;
    case GUARD_SYNCED:          facts->is_synced = false; break;
    case GUARD_OWNED:           fixture->live->terminating = true; break;
    case GUARD_WANTED:          fixture->entry->desired = make_desired('a', fixture->live); break;
    case GUARD_POLICY:          sync_policy_find("create-update", &fixture->policy.sync, &err); break;
    case GUARD_SET_SUSPENDED:   fixture->policy.suspended = true; break;
    case GUARD_APP_SUSPENDED:   fixture->live->suspended = true; break;
    case GUARD_ROWS:            fixture->desired_apps.failed_rows = 1; break;
    case GUARD_TAKEOVER:        fixture->entry->is_held_for_takeover = true; break;
    case GUARD_CLAIMED:         add_claim(fixture); break;
    case GUARD_RECEIVER:        fixture->other.claimant.is_up_to_date = false; break;
    case GUARD_CHANGE_OF_OWNER: unwanted->may_change_owner = false; break;
    case GUARD_LIMIT:           unwanted->is_within_limits = false; break;
    case GUARD_WRITES_FIRST:    fixture->plan.entries.counts[ACTION_FAULT] = 1; break;
    case GUARD_SUCCESSOR:       unwanted->successors_have_synced = false; break;
    case GUARD_DEPENDANTS:      unwanted->dependants_are_gone = false; break;
    case GUARD_GRACE_PERIOD:    facts->now_ms--; break;
    case GUARD_ORDER:           facts->next_in_reverse = NULL; break;
    case GUARD_WATCHES:         facts->watches_are_current = false; break;
    case GUARD_CATALOG:         facts->catalog_is_current = false; fixture->catalog.is_known = true; break;
    case GUARD_INPUTS:          facts->inputs_are_current = false; break;
    case GUARD_FRESH_READ:      facts->fresh_read_began_ms--; break;
    case GUARD_SETS_VERIFIED:   facts->sets_verified_ms--; break;
    case GUARD_CONFIRMED:       facts->is_confirmed = false; break;
    case GUARD_COUNTED:         unwanted->is_counted = false; break;
    case GUARD_KINDS:           break;
    }
    /* clang-format on */
}

static unsigned ask(const struct fixture *fixture, enum deletion_kind kind)
{
    return deletion_blockers(&fixture->planner.facts, fixture->entry, fixture->live, kind);
}

TEST(each_guard_blocks_just_the_kinds_that_it_is_for)
{
    /* Prune, hand-over, teardown, and the set's finalizer. */
    static const char *const blocked[GUARD_KINDS] = {
        [GUARD_LEADER] = "phts",      [GUARD_SYNCED] = "phts",    [GUARD_OWNED] = "pht",
        [GUARD_WANTED] = "ph",        [GUARD_POLICY] = "pt",      [GUARD_SET_SUSPENDED] = "ph",
        [GUARD_APP_SUSPENDED] = "ph", [GUARD_ROWS] = "ph",        [GUARD_TAKEOVER] = "ph",
        [GUARD_CLAIMED] = "p",        [GUARD_RECEIVER] = "h",     [GUARD_CHANGE_OF_OWNER] = "h",
        [GUARD_LIMIT] = "p",          [GUARD_WRITES_FIRST] = "p", [GUARD_SUCCESSOR] = "p",
        [GUARD_GRACE_PERIOD] = "ph",  [GUARD_ORDER] = "t",        [GUARD_WATCHES] = "phts",
        [GUARD_CATALOG] = "pht",      [GUARD_INPUTS] = "ph",      [GUARD_FRESH_READ] = "ph",
        [GUARD_SETS_VERIFIED] = "h",  [GUARD_CONFIRMED] = "pht",  [GUARD_COUNTED] = "p",
        [GUARD_DEPENDANTS] = "p",
    };

    for (unsigned guard = 0; guard < GUARD_KINDS; guard++) {
        for (unsigned k = 0; k < 4; k++) {
            enum deletion_kind kind = 1U << k;
            struct fixture fixture;

            fixture_open(&fixture, 1, "5", "");
            if (kind == DELETION_HAND_OVER)
                add_claim(&fixture);
            make_plan(&fixture);
            fixture.entry->unwanted->is_counted = true;
            assert_int_equal(ask(&fixture, kind), 0);
            make_guard_block(&fixture, guard);
            assert_int_equal(ask(&fixture, kind),
                             strchr(blocked[guard], "phts"[k]) ? GUARD_BIT(guard) : 0);
            fixture_close(&fixture);
        }
    }
}

TEST(facts_that_are_zero_block_every_kind)
{
    for (unsigned k = 0; k < 4; k++)
        assert_int_not_equal(deletion_blockers(&(struct deletion_facts){ 0 }, NULL, NULL, 1U << k),
                             0);
}

TEST(a_teardown_needs_the_catalog_only_to_strip_a_finalizer)
{
    struct fixture fixture;

    fixture_open(&fixture, 1, "none", "");
    fixture.planner.facts.catalog_is_current = false;
    assert_int_equal(ask(&fixture, DELETION_TEARDOWN), 0);
    fixture_close(&fixture);
}

TEST(a_prune_waits_for_a_set_that_has_been_unplanned_since_the_grace_period)
{
    struct fixture fixture;

    fixture_open(&fixture, 1, "none", "");
    make_plan(&fixture);
    fixture.planner.facts.others_unplanned_ms = NOW_MS;
    assert_int_equal(ask(&fixture, DELETION_PRUNE), GUARD_BIT(GUARD_CLAIMED));
    fixture.planner.facts.others_unplanned_ms++;
    assert_int_equal(ask(&fixture, DELETION_PRUNE), 0);
    fixture_close(&fixture);
}

TEST(a_claim_that_comes_or_goes_after_the_plan_lets_nothing_pass)
{
    struct fixture fixture;

    fixture_open(&fixture, 1, "none", "");
    make_plan(&fixture);
    add_claim(&fixture);
    assert_int_equal(ask(&fixture, DELETION_HAND_OVER), GUARD_BIT(GUARD_CHANGE_OF_OWNER));
    make_plan(&fixture);
    ownership_set_claim(&fixture.ownership, &fixture.other.claimant,
                        entries_find(&fixture.other.entries, "n/a"), false);
    assert_int_equal(ask(&fixture, DELETION_PRUNE), GUARD_BIT(GUARD_COUNTED));
    fixture_close(&fixture);
}

TEST(a_fresh_read_does_not_last)
{
    struct fixture fixture;

    fixture_open(&fixture, 1, "none", "");
    make_plan(&fixture);
    assert_int_equal(ask(&fixture, DELETION_PRUNE), 0);
    fixture.planner.facts.now_ms += MINUTE_MS + 1;
    assert_int_equal(ask(&fixture, DELETION_PRUNE), GUARD_BIT(GUARD_FRESH_READ));
    fixture_close(&fixture);
}

static const struct {
    const char *limit;
    const char *recent;
    int64_t held_since;
    size_t unwanted; /* of ten */
    size_t held;
    const char *record;
} limit_cases[] = {
    { "none", "", 0, 10, 0, NULL },
    { "0", "", 0, 1, 1, NULL },
    { "2", "", 0, 2, 0, "100000:2" },
    { "2", "", 0, 3, 3, NULL },
    { "29%", "", 0, 3, 3, NULL },
    { "1,30%", "", 0, 3, 0, "100000:3" },
    { "3", "99401:2", 0, 1, 0, "99401:2,100000:1" },
    { "3", "99401:2", 0, 2, 2, NULL },
    { "3", "99400:2,x,1:,99999:-5", 0, 3, 0, "100000:3" },
    { "3", "50000:2", 50100, 2, 2, NULL },
    /* What went lately is part of the whole. */
    { "50%", "99999:4", 0, 3, 0, "99999:4,100000:3" },
    { "100%", "", 0, 10, 0, "100000:10" },
    { NULL, "", 0, 5, 0, "100000:5" },
    { NULL, "", 0, 6, 6, NULL },
};

TEST(deletions_past_the_limit_are_all_held)
{
    for (size_t i = 0; i < COUNT(limit_cases); i++) {
        struct deletion_records records;
        struct fixture fixture;

        fixture_open(&fixture, limit_cases[i].unwanted, limit_cases[i].limit,
                     limit_cases[i].recent);
        fixture.plan.held_since = limit_cases[i].held_since;
        make_plan(&fixture);
        prune_begin_count(&fixture.planner, &records);
        assert_int_equal(fixture.plan.summary.held_count, limit_cases[i].held);
        assert_true(str_is(str_of(records.recent), limit_cases[i].record));
        assert_int_equal(fixture.plan.held_since != 0, limit_cases[i].held > 0);
        free(records.recent);
        fixture_close(&fixture);
    }
}

TEST(the_total_limit_holds_what_sets_may_lose_alone_and_waiting_does_not_end_that)
{
    struct total_share other = { 0 };
    struct fixture fixture;
    struct err err;

    fixture_open(&fixture, 3, "none", "");
    assert_succeeds(deletion_limit_parse("5", "", &fixture.total.limit, &err));
    total_limit_set_share(&fixture.total, "n/other", &other, 10, 1, "99990:2");
    make_plan(&fixture);
    assert_int_equal(fixture.plan.summary.held_count, 3);
    assert_non_null(strstr(fixture.plan.summary.held, "all sets is 5 in ten minutes, and 2 went"));

    fixture.planner.now_unix += 3600;
    make_plan(&fixture);
    assert_int_equal(fixture.plan.summary.held_count, 3);

    total_limit_set_share(&fixture.total, "n/other", &other, 10, 0, "99990:2");
    make_plan(&fixture);
    assert_int_equal(fixture.plan.summary.held_count, 0);
    total_limit_set_share(&fixture.total, "n/other", &other, 0, 0, NULL);
    fixture_close(&fixture);
}

TEST(the_total_limit_remembers_the_deletions_of_a_deleted_set)
{
    struct total_share other = { 0 };
    struct fixture fixture;
    struct err err;

    fixture_open(&fixture, 3, "none", "");
    assert_succeeds(deletion_limit_parse("5", "", &fixture.total.limit, &err));
    total_limit_set_share(&fixture.total, "n/other", &other, 10, 0, "99990:3");
    total_limit_remove_share(&fixture.total, "n/other", &other, NOW);
    make_plan(&fixture);
    assert_int_equal(fixture.plan.summary.held_count, 3);
    fixture_close(&fixture);
}

TEST(one_changed_application_makes_one_entry_dirty)
{
    struct desired_apps next = { .refs = 1 };
    struct fixture fixture;

    fixture_open(&fixture, 0, "none", "");
    for (size_t i = 0; i < APPS; i++)
        VECTOR_PUSH(&next, fixture.desired_apps.items[i]);
    next.items[4] = make_desired('e', fixture.live);
    entries_set_desired(&fixture.plan.entries, &next);
    assert_int_equal(fixture.plan.entries.dirty.count, 1);
    assert_string_equal(fixture.plan.entries.dirty.items[0]->key, "n/e");
    fixture_close(&fixture);
    desired_unref(next.items[4]);
    free(next.items);
}

TEST(a_result_that_is_overtaken_while_it_is_taken_in_leaves_nothing_unwanted)
{
    struct desired_apps empty = { .refs = 1 };
    struct fixture fixture;

    fixture_open(&fixture, 0, "none", "");
    assert_false(entries_take_desired(&fixture.plan.entries, &empty, 2));
    assert_int_equal(fixture.plan.entries.dirty.count, 2);
    while (!entries_take_desired(&fixture.plan.entries, &fixture.desired_apps, 2))
        continue;
    while (plan_examine(&fixture.planner))
        continue;
    assert_ptr_equal(fixture.plan.entries.desired_apps, &fixture.desired_apps);
    assert_int_equal(fixture.plan.entries.by_key.count, APPS);
    assert_int_equal(fixture.plan.entries.counts[ACTION_UNWANTED], 0);
    fixture_close(&fixture);
}

TEST(the_first_applications_of_a_set_are_found_by_name)
{
    struct fixture fixture;

    fixture_open(&fixture, 0, "none", "");
    for (size_t most = 1; most <= APPS + 1; most++) {
        autofree struct cached_app **apps = app_cache_owned_first(&fixture.cache, "n/web", most);

        for (size_t i = 0; i < MIN(most, APPS); i++)
            assert_int_equal(apps[i]->name[0], 'a' + i);
        assert_null(apps[MIN(most, APPS)]);
    }
    fixture_close(&fixture);
}

TEST(a_mistyped_limit_is_an_error)
{
    static const char *const texts[] = { "-1", "101%", "1,2", "5,", "%", "1.5", " ", "None" };
    struct deletion_limit limit;
    struct err err;

    for (size_t i = 0; i < COUNT(texts); i++)
        assert_fails_with(deletion_limit_parse(texts[i], "5", &limit, &err), "is not of the form");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_guard_blocks_just_the_kinds_that_it_is_for),
        cmocka_unit_test(facts_that_are_zero_block_every_kind),
        cmocka_unit_test(a_teardown_needs_the_catalog_only_to_strip_a_finalizer),
        cmocka_unit_test(a_prune_waits_for_a_set_that_has_been_unplanned_since_the_grace_period),
        cmocka_unit_test(a_claim_that_comes_or_goes_after_the_plan_lets_nothing_pass),
        cmocka_unit_test(the_total_limit_remembers_the_deletions_of_a_deleted_set),
        cmocka_unit_test(a_fresh_read_does_not_last),
        cmocka_unit_test(deletions_past_the_limit_are_all_held),
        cmocka_unit_test(
            the_total_limit_holds_what_sets_may_lose_alone_and_waiting_does_not_end_that),
        cmocka_unit_test(one_changed_application_makes_one_entry_dirty),
        cmocka_unit_test(a_result_that_is_overtaken_while_it_is_taken_in_leaves_nothing_unwanted),
        cmocka_unit_test(the_first_applications_of_a_set_are_found_by_name),
        cmocka_unit_test(a_mistyped_limit_is_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
