/* The rollout's state machine against a model of Argo CD, in seeded random orders of events. */
#include "controller/rollout/operation.h"
#include "controller/rollout/rollout.h"
#include "controller/status/state.h"
#include "support/clock.h"
#include "tests/unit/unit.h"

enum { STEPS = 3, PER_STEP = 3, APPS = STEPS * PER_STEP, MAX_UPDATE = 2, SEEDS = 40 };
enum { MAX_COMMITS = 200 };

/* The version of each step's manifests, and whether a PostSync hook fails. */
struct commit {
    int manifests[STEPS];
    bool hook_fails;
};

/* What is true of one Application. Specs and commits are numbered. */
struct app {
    char name[8];
    int step;
    int spec;
    int compared_spec; /* what Argo CD last compared */
    int compared_commit;
    int64_t reconciled_at;
    bool reported_synced;
    bool reported_healthy;
    bool has_refresh;

    int deployed_spec;
    int deployed_manifests;
    bool is_healthy;

    bool has_operation;
    bool is_withdrawn;
    const char *phase; /* NULL if there is no operationState */
    int operation_commit;
    int retries;
    int reminders;
    int64_t started_at;
    int64_t finished_at;

    struct cached_app *live;
    struct progress *progress;
};

struct world {
    uint64_t random;
    int64_t now;
    int spec;
    int head;
    int syncs;
    struct commit commits[MAX_COMMITS];
    struct strategy strategy;
    struct rollout_state state;
    struct app apps[APPS];
};

static unsigned pick(struct world *world, unsigned choices)
{
    world->random = world->random * UINT64_C(6364136223846793005) + 1;
    return (unsigned)(world->random >> 33) % choices;
}

static json_t *json_time(int64_t time)
{
    return time ? json_string(timestamp_format(time).text) : NULL;
}

static json_t *json_source(int spec)
{
    return json_pack("{s{soss}}", "source", "path", json_sprintf("%d", spec), "repoURL", "r");
}

static void publish(struct app *app)
{
    json_auto_t *operation =
        json_pack("{s{ss}s[{ss}]s{so}}", "initiatedBy", "username", ROLLOUT_USERNAME, "info",
                  "name", app->is_withdrawn ? INFO_WITHDRAWN : "Reason", "sync", "revision",
                  json_sprintf("%d", app->operation_commit));
    json_t *state = !app->phase ? NULL
                                : json_pack("{sssOso*so*}", "phase", app->phase, "operation",
                                            operation, "startedAt", json_time(app->started_at),
                                            "finishedAt", json_time(app->finished_at));
    json_t *status = json_pack("{s{ss}so*sos{sososs}}", "health", "status",
                               app->reported_healthy ? "Healthy" : "Progressing", "operationState",
                               state, "reconciledAt", json_time(app->reconciled_at), "sync",
                               "comparedTo", json_source(app->compared_spec), "revision",
                               json_sprintf("%d", app->compared_commit), "status",
                               app->reported_synced ? "Synced" : "OutOfSync");
    json_auto_t *all = json_pack(
        "{s{sssss{ss*}}sO*soso}", "metadata", "name", app->name, "namespace", "n", "annotations",
        "argocd.argoproj.io/refresh", app->has_refresh ? "normal" : NULL, "operation",
        app->has_operation ? operation : NULL, "spec", json_source(app->spec), "status", status);
    struct object_fields object;
    autobuf text = { 0 };

    json_write(&text, all);
    assert_true(object_scan(buf_str(&text), &object));
    if (!app->live)
        app->live = cached_app_create(&object, true);
    cached_app_update(app->live, &object, app->live);
}

static int manifests_at(const struct world *world, const struct app *app, int commit)
{
    return world->commits[commit].manifests[app->step];
}

static void compare(const struct world *world, struct app *app, bool looks_at_head)
{
    if (looks_at_head || app->has_refresh || app->compared_spec != app->spec) {
        app->compared_commit = world->head;
        app->reconciled_at = world->now;
    }
    app->has_refresh = false;
    app->compared_spec = app->spec;
    app->reported_synced =
        app->deployed_spec == app->spec &&
        app->deployed_manifests == manifests_at(world, app, app->compared_commit);
    app->reported_healthy = app->is_healthy;
}

static bool phase_is(const struct app *app, const char *phase)
{
    return app->phase && strcmp(app->phase, phase) == 0;
}

static void run_operation(struct world *world, struct app *app)
{
    int manifests = manifests_at(world, app, app->operation_commit);
    bool fails = world->commits[app->operation_commit].hook_fails;

    if (!app->phase || (phase_is(app, "Running") && app->finished_at)) {
        app->started_at = app->phase ? app->started_at : ++world->now;
        app->phase = "Running";
        app->finished_at = 0;
        app->is_healthy &= app->deployed_spec == app->spec && app->deployed_manifests == manifests;
        app->deployed_spec = app->spec;
        app->deployed_manifests = manifests;
        return;
    }
    app->finished_at = world->now;
    if (fails && phase_is(app, "Running") && app->retries++ < 2)
        return;
    app->phase = fails || phase_is(app, "Terminating") ? "Failed" : "Succeeded";
    app->has_operation = false;
}

enum argo_step { ARGO_OPERATE, ARGO_HEAL, ARGO_COMPARE, ARGO_POLL };

static void run_argo(struct world *world, struct app *app, enum argo_step step)
{
    if (step == ARGO_OPERATE && app->has_operation)
        run_operation(world, app);
    else if (step == ARGO_HEAL)
        app->is_healthy = true;
    else if (step >= ARGO_COMPARE)
        compare(world, app, step == ARGO_POLL);
    publish(app);
}

static void assert_may_start(const struct world *world, const struct app *starting, int commit)
{
    int running = 1;

    assert_int_equal(starting->spec, world->spec);
    for (const struct app *app = world->apps; app < world->apps + APPS; app++) {
        running += app->step == starting->step && app->has_operation;
        if (app->step >= starting->step)
            continue;
        assert_int_equal(app->deployed_spec, world->spec);
        assert_int_equal(app->deployed_manifests, manifests_at(world, app, commit));
        assert_true(app->is_healthy);
        assert_false(app->has_operation || phase_is(app, "Failed"));
    }
    assert_in_range(running, 1, MAX_UPDATE);
}

static void apply_writes(struct world *world, struct app *app)
{
    unsigned writes = rollout_writes_due(app->progress, app->live);

    if (writes & ROLLOUT_SYNC) {
        json_auto_t *patch = json_object();
        int64_t commit = 0;

        rollout_add_writes(patch, app->progress, app->live,
                           &(struct rollout_request){ .writes = writes });
        assert_true(json_is_null(json_at(patch, "status", "operationState")));
        assert_true(str_to_int(json_str(json_at(patch, "operation", "sync", "revision")), &commit));
        assert_may_start(world, app, (int)commit);
        app->has_operation = true;
        app->is_withdrawn = false;
        app->operation_commit = (int)commit;
        app->phase = NULL;
        app->retries = 0;
        app->started_at = app->finished_at = 0;
        world->syncs++;
    }
    if (writes & ROLLOUT_WITHDRAW) {
        app->started_at = app->phase ? app->started_at : ++world->now;
        app->phase = "Terminating";
        app->is_withdrawn = true;
    }
    app->reminders += writes == ROLLOUT_REMIND;
    app->has_refresh |= (writes & ROLLOUT_REFRESH) != 0;
    app->spec = world->spec;
    publish(app);
    rollout_note_writes(app->progress, writes);
}

/* One plan, of whose writes each succeeds with the given chance in four. True if all is done. */
static bool run_controller(struct world *world, unsigned chance)
{
    CLEANUP(rollout_outcome_free) struct rollout_outcome outcome = { 0 };
    struct rollout_member members[APPS];
    struct rollout_input input = { &world->strategy, members, APPS, NULL,
                                   .now = { world->now, world->now * SECOND_MS } };

    for (size_t i = 0; i < APPS; i++) {
        struct app *app = &world->apps[i];

        members[i] = (struct rollout_member){ .name = app->name,
                                              .step = app->step,
                                              .live = app->live,
                                              .progress = app->progress,
                                              .digest.bytes = { (char)world->spec },
                                              .spec_differs = app->spec != world->spec };
    }
    rollout_advance(&input, &world->state, &outcome);
    for (size_t i = 0; i < APPS; i++)
        if (pick(world, 4) < chance)
            apply_writes(world, &world->apps[i]);
    return !outcome.waiting && !outcome.changed;
}

/* Keeps only what the set's status and annotation hold. */
static void restart(struct world *world)
{
    for (struct app *app = world->apps; app < world->apps + APPS; app++) {
        autobuf entry = { 0 };

        state_write_entry(&entry, app->name, app->progress);
        progress_free(app->progress);
        app->progress = state_read_entry(buf_str(&entry), app->live);
    }
    json_t *proved = STEAL(world->state.proved);
    rollout_state_free(&world->state);
    world->state.proved = proved;
}

/* `steps` has a bit for each step whose manifests change. */
static void push(struct world *world, unsigned steps, bool hook_fails)
{
    struct commit commit = world->commits[world->head++];

    assert_in_range(world->head, 1, MAX_COMMITS - 1);
    for (int step = 0; step < STEPS; step++)
        if (steps >> step & 1)
            commit.manifests[step] = world->head;
    commit.hook_fails = hook_fails;
    world->commits[world->head] = commit;
}

static void run_at_random(struct world *world)
{
    unsigned event = pick(world, 400);

    world->now += pick(world, 4) == 0;
    if (event < 2) {
        push(world, pick(world, 1 << STEPS), pick(world, 4) == 0);
    } else if (event == 2 && world->head > 0) {
        push(world, 0, false);
        world->commits[world->head] = world->commits[world->head - 2];
    } else if (event == 3) {
        world->spec++;
    } else if (event < 6) {
        restart(world);
    } else if (event < 60) {
        run_controller(world, 3);
    } else {
        run_argo(world, &world->apps[pick(world, APPS)],
                 event < 70 ? ARGO_POLL : pick(world, ARGO_POLL));
    }
}

/* The first `apps` Applications get each step of Argo CD's up to `last`. Then there is a plan. */
static bool run_round_for(struct world *world, unsigned apps, enum argo_step last)
{
    world->now++;
    for (unsigned i = 0; i < (last + 1) * apps; i++)
        run_argo(world, &world->apps[i % apps], i / apps);
    return run_controller(world, 4);
}

static bool run_round(struct world *world, enum argo_step last)
{
    return run_round_for(world, APPS, last);
}

static void assert_deployed(const struct world *world)
{
    for (const struct app *app = world->apps; app < world->apps + APPS; app++) {
        assert_int_equal(app->deployed_spec, world->spec);
        assert_int_equal(app->deployed_manifests, manifests_at(world, app, world->head));
    }
}

static void run_to_rest(struct world *world, enum argo_step last)
{
    for (int round = 0, quiet = 0; quiet < 2; round++) {
        assert_in_range(round, 0, 200);
        quiet = run_round(world, last) ? quiet + 1 : 0;
    }
    assert_deployed(world);
}

static void world_open(struct world *world, uint64_t seed)
{
    json_auto_t *strategy =
        json_literal("{'type': 'RollingSync', 'rollingSync': {'steps': "
                     "[{'maxUpdate': 2}, {'maxUpdate': '70%'}, {'maxUpdate': 2}]}}");

    *world = (struct world){ .random = seed, .now = 1000 };
    strategy_read(&world->strategy, strategy, true);
    for (size_t i = 0; i < APPS; i++) {
        struct app *app = &world->apps[i];

        (void)snprintf(app->name, sizeof(app->name), "app-%zu", i);
        app->step = (int)(i / PER_STEP);
        app->is_healthy = true;
        run_argo(world, app, ARGO_POLL);
        app->progress = progress_create(app->live, world->now);
    }
    run_controller(world, 4);
}

static void world_close(struct world *world)
{
    for (size_t i = 0; i < APPS; i++) {
        progress_free(world->apps[i].progress);
        cached_app_free(world->apps[i].live);
    }
    strategy_free(&world->strategy);
    rollout_state_free(&world->state);
}

TEST(no_order_of_events_starts_a_step_early_or_stalls_it)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct world world;

        world_open(&world, seed);
        for (int i = 0; i < 800; i++)
            run_at_random(&world);
        push(&world, 0, false);
        run_to_rest(&world, ARGO_POLL);
        world_close(&world);
    }
}

TEST(a_commit_that_one_application_notices_syncs_each_once)
{
    for (size_t first = 0; first < APPS; first++) {
        struct world world;

        world_open(&world, 1);
        assert_int_equal(world.syncs, 0);
        push(&world, 7, false);
        run_argo(&world, &world.apps[first], ARGO_POLL);
        run_to_rest(&world, ARGO_COMPARE);
        assert_int_equal(world.syncs, APPS);
        world_close(&world);
    }
}

TEST(a_rollout_ends_while_unrelated_commits_keep_coming)
{
    struct world world;

    world_open(&world, 1);
    push(&world, 7, false);
    for (size_t round = 0; round < 80; round++) {
        run_argo(&world, &world.apps[round % APPS], ARGO_POLL);
        run_round(&world, ARGO_COMPARE);
        if (round % 2)
            push(&world, 0, false);
    }
    assert_deployed(&world);
    assert_int_equal(world.syncs, APPS);
    world_close(&world);
}

TEST(a_failed_hook_stops_the_rollout_until_a_commit_mends_it)
{
    struct world world;

    world_open(&world, 1);
    push(&world, 7, true);
    for (int round = 0; round < 30; round++)
        assert_false(run_round(&world, ARGO_POLL));
    assert_int_equal(world.syncs, MAX_UPDATE);
    assert_int_equal(world.apps[0].progress->cause, CAUSE_FAILED);
    push(&world, 0, false);
    run_to_rest(&world, ARGO_POLL);
    assert_int_equal(world.syncs, MAX_UPDATE + APPS);
    world_close(&world);
}

TEST(a_revert_is_synced_though_argo_cd_first_shows_it_as_synced)
{
    struct world world;
    struct app *app = &world.apps[0];

    world_open(&world, 1);
    push(&world, 1, false);
    while (!phase_is(app, "Succeeded"))
        run_round(&world, ARGO_POLL);
    push(&world, 0, false);
    world.commits[world.head] = world.commits[0];
    world.now += 3;
    compare(&world, app, true);
    app->reported_synced = true;
    publish(app);
    run_controller(&world, 4);
    run_to_rest(&world, ARGO_POLL);
    world_close(&world);
}

/* The first step has just passed a change to the first two, and the second has not begun. */
static void pass_first_step(struct world *world)
{
    world_open(world, 1);
    push(world, 3, false);
    while (world->apps[PER_STEP - 1].progress->cause != CAUSE_DONE || !world->syncs)
        run_round_for(world, PER_STEP, ARGO_POLL);
    assert_int_equal(world->syncs, PER_STEP);
}

TEST(an_unrelated_commit_just_after_a_sync_reopens_no_step)
{
    struct world world;

    pass_first_step(&world);
    push(&world, 0, false);
    for (int round = 0; round < 6; round++) {
        run_round(&world, ARGO_POLL);
        assert_in_range(world.state.open_step, 1, STEPS);
    }
    run_to_rest(&world, ARGO_POLL);
    world_close(&world);
}

TEST(no_step_relies_on_a_synced_that_argo_cd_shows_just_after_a_sync)
{
    struct world world;

    pass_first_step(&world);
    push(&world, 3, false);
    for (struct app *app = world.apps; app < world.apps + APPS; app++) {
        compare(&world, app, true);
        app->reported_synced |= app->step == 0;
        publish(app);
    }
    for (int second = 0; second < 2; second++, world.now++)
        run_controller(&world, 4);
    assert_int_equal(world.syncs, PER_STEP);
    run_to_rest(&world, ARGO_COMPARE);
    world_close(&world);
}

TEST(a_request_that_argo_cd_does_not_answer_is_written_once_more)
{
    struct world world;

    world_open(&world, 1);
    push(&world, 7, false);
    run_argo(&world, &world.apps[0], ARGO_POLL);
    run_controller(&world, 4);
    assert_true(world.apps[0].has_operation && world.apps[1].has_refresh);
    for (int second = 0; second < 60; second++, world.now++) {
        run_controller(&world, 4);
        assert_int_equal(world.apps[0].reminders, second >= 10);
        assert_int_equal(world.apps[1].reminders, second >= 10);
    }
    world_close(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_order_of_events_starts_a_step_early_or_stalls_it),
        cmocka_unit_test(a_commit_that_one_application_notices_syncs_each_once),
        cmocka_unit_test(a_rollout_ends_while_unrelated_commits_keep_coming),
        cmocka_unit_test(a_failed_hook_stops_the_rollout_until_a_commit_mends_it),
        cmocka_unit_test(a_revert_is_synced_though_argo_cd_first_shows_it_as_synced),
        cmocka_unit_test(an_unrelated_commit_just_after_a_sync_reopens_no_step),
        cmocka_unit_test(no_step_relies_on_a_synced_that_argo_cd_shows_just_after_a_sync),
        cmocka_unit_test(a_request_that_argo_cd_does_not_answer_is_written_once_more),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
