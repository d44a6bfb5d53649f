/* What a release stored is read whole. stored/version-1.jsonl is a set in mid-rollout, with a hold
 * and a templated key, and then its Applications, as 0.1.0 left them on an API server. */
#include "controller/plan/plan.h"
#include "controller/status/state.h"
#include "controller/status/status.h"
#include "support/file.h"
#include "tests/unit/unit.h"

#define SET_KEY "argocd/web"
#define TOKEN "39460dadf6d1"

struct fixture {
    struct controller_options options;
    struct buf file;
    struct str set_text;
    struct cached_appset appset;
    struct app_cache cache;
    struct catalog catalog;
    struct ownership ownership;
    struct total_limit total;
    struct set_policy policy;
    struct plan plan;
    struct planner planner;
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = xcalloc(1, sizeof(*fixture));
    struct object_fields object;
    json_auto_t *set = NULL;
    struct str line = { 0 };
    struct err err;

    assert_succeeds(file_read("tests/unit/stored/version-1.jsonl", &fixture->file, &err));

    struct str rest = buf_str(&fixture->file);
    str_split(&rest, '\n', &fixture->set_text);
    assert_true(object_scan(fixture->set_text, &object));
    cached_appset_update(&fixture->appset, &object);
    fixture->cache.with_reports = fixture->options.enable_progressive_syncs = true;
    while (rest.len && str_split(&rest, '\n', &line))
        app_cache_on_event(WATCH_CHANGED, line, &fixture->cache);
    assert_succeeds(json_parse(fixture->set_text, &set, &err));
    assert_succeeds(set_policy_read(&fixture->policy, set, &fixture->options, &err));

    fixture->plan.key = SET_KEY;
    fixture->planner = (struct planner){ .plan = &fixture->plan,
                                         .policy = &fixture->policy,
                                         .catalog = &fixture->catalog,
                                         .cache = &fixture->cache,
                                         .ownership = &fixture->ownership,
                                         .total = &fixture->total,
                                         .facts = { .policy = &fixture->policy,
                                                    .entries = &fixture->plan.entries,
                                                    .catalog = &fixture->catalog,
                                                    .ownership = &fixture->ownership,
                                                    .now_ms = 1 },
                                         .now_unix = INT64_C(4000000000) };
    state_restore(&fixture->planner, &fixture->appset, interned_str(fixture->appset.progress));
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;

    plan_free(&fixture->plan, &fixture->ownership, &fixture->total);
    set_policy_free(&fixture->policy);
    app_cache_free(&fixture->cache);
    cached_appset_free(&fixture->appset);
    buf_free(&fixture->file);
    free(fixture);
    return 0;
}

static void rollout_entries_keep_their_causes_and_their_text(void **state)
{
    static const struct {
        const char *key;
        enum cause cause;
    } expected[] = {
        { "argocd/new", CAUSE_NEW },         { "argocd/revision", CAUSE_REVISION },
        { "argocd/spec", CAUSE_SPEC },       { "argocd/asked", CAUSE_SYNC_REQUESTED },
        { "argocd/syncing", CAUSE_SYNCING }, { "argocd/done", CAUSE_DONE },
    };
    struct fixture *fixture = *state;
    struct set_report report = { .summary = &fixture->plan.summary, .rolls = true };
    autobuf status = { 0 };

    for (size_t i = 0; i < COUNT(expected); i++)
        assert_int_equal(entries_find(&fixture->plan.entries, expected[i].key)->progress->cause,
                         expected[i].cause);
    status_write(&status, &fixture->planner, &report, &fixture->appset);
    assert_true(str_equal(json_scan_at(buf_str(&status), "applicationStatus"),
                          interned_str(fixture->appset.progress)));
    assert_true(fixture->plan.rollout.is_active);
}

static void the_stamp_of_additions_still_fits(void **state)
{
    struct fixture *fixture = *state;

    assert_int_equal(additions_judge(&fixture->appset, ADDITIONS_NONE), ADDITIONS_STAMPED);
}

/* The set wants each Application as it is, but for those that are named "held-...". */
static void want_the_others(struct fixture *fixture)
{
    autofree struct cached_app **apps = app_cache_owned_sorted(&fixture->cache, SET_KEY);
    struct desired_apps *desired_apps = xcalloc(1, sizeof(*desired_apps));

    for (struct cached_app **live = apps; *live; live++) {
        if (str_has_prefix(str_of((*live)->name), STR("held-")))
            continue;

        size_t size = strlen((*live)->key) + 1;
        struct desired *desired = xcalloc(1, sizeof(*desired) + size);
        *desired = (struct desired){ .refs = 1,
                                     .spec = compressed_ref((*live)->spec),
                                     .metadata = compressed_ref((*live)->metadata),
                                     .name = (*live)->name,
                                     .project = "default",
                                     .server = "https://kubernetes.default.svc",
                                     .cluster_name = "",
                                     .files = "" };
        memcpy(desired->key, (*live)->key, size);
        VECTOR_PUSH(desired_apps, desired);
    }
    entries_set_desired(&fixture->plan.entries, desired_apps);
}

static void a_hold_keeps_its_count_and_token_years_later_and_is_no_takeover(void **state)
{
    CLEANUP(plan_outcome_free) struct plan_outcome outcome = { 0 };
    CLEANUP(plan_summary_free) struct plan_summary earlier = { 0 };
    struct fixture *fixture = *state;

    assert_int_equal(fixture->plan.takeover, TAKEOVER_UNCHECKED);
    want_the_others(fixture);
    plan_mark_all(&fixture->plan, &fixture->cache);
    while (plan_examine(&fixture->planner))
        continue;
    plan_make(&fixture->planner, &outcome, &earlier);
    assert_int_equal(fixture->plan.takeover, TAKEOVER_DONE);
    assert_string_equal(
        fixture->plan.summary.held,
        "the deletion of 2 Applications is held (held-1, held-2): the limit is 3 in "
        "ten minutes, and 2 went already. To go ahead, annotate the set with "
        "appsetd/approve-deletions=" TOKEN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(rollout_entries_keep_their_causes_and_their_text, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_stamp_of_additions_still_fits, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            a_hold_keeps_its_count_and_token_years_later_and_is_no_takeover, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
