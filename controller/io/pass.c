#include "controller/io/pass.h"

#include "controller/io/memory_gauge.h"
#include "inputs/objects.h"
#include "support/log.h"
#include "support/metrics.h"
#include "support/pool.h"

#define RECENT_MS (10 * SECOND_MS)

static const struct metric pass_seconds = { "argocd_appset_reconcile", METRIC_HISTOGRAM,
                                            "Seconds that generating and rendering a set took." };

static const struct metric repeats = {
    "appsetd_unchanged_passes_total", METRIC_COUNTER,
    "Passes that ran no generator, as git or a registry gave the same paths and files."
};

struct pass {
    struct io *io;
    struct pass_runner *runner; /* NULL once cancelled */
    struct snapshot *snapshot;
    uint64_t started_at;
    struct pool_job *job; /* NULL unless the pool has the pass */
    bool is_outdated;
    bool is_proof;

    /* The pool's thread has these while there is a `job`, and the snapshot. */
    bool cancelled;
    struct budget_account memory;
    char *key;
    struct cached_appset definition; /* only what cached_appset_write() reads */
    json_t *schema;
    struct desired_apps *earlier;
    struct desired_apps *desired_apps;
    bool is_repeat; /* the inputs gave the same results, so no generator ran */
    enum pass_stage stage;
    uint64_t interval_ms; /* of polling; known once the snapshot waits */
    char *failure;
};

/* Frees all but the snapshot. */
static void free_work(struct pass *pass)
{
    free(STEAL(pass->key));
    cached_appset_free(&pass->definition);
    json_decref(STEAL(pass->schema));
    desired_apps_unref(STEAL(pass->earlier));
    desired_apps_unref(STEAL(pass->desired_apps));
    free(STEAL(pass->failure));
    budget_resize(&pass->memory, 0);
}

static void pass_free(struct pass *pass)
{
    if (!pass)
        return;
    free_work(pass);
    snapshot_close(pass->snapshot);
    free(pass);
}

/* A prune strips the finalizer of an Application whose cluster is gone, so the list of clusters is
 * proved current too, whether or not a generator reads it. */
static int read_clusters(struct snapshot *snapshot, struct err *err)
{
    const char *namespace = snapshot_inputs_options(snapshot)->argo_namespace;
    const json_t *unused = NULL;

    return objects_clusters(snapshot, &unused, err) |
           objects_config_map(snapshot, namespace, "argocd-cm", OBJECT_OPTIONAL, &unused, err);
}

/* The set is parsed anew each time: a thousand passes may be waiting at once, and a tree is ten
 * times the size of its text. */
static void generate(struct pass *pass, struct err *err)
{
    const struct controller_options *options = pass->io->options;
    json_auto_t *definition = NULL;
    autobuf text = { 0 };

    cached_appset_write(&text, &pass->definition, pass->key);
    pass->stage = PASS_GENERATING;
    if (json_parse(buf_str(&text), &definition, err) < 0)
        return;

    struct desired_source source = {
        .expansion = { .set = definition,
                       .options = &options->generators,
                       .snapshot = pass->snapshot,
                       .schema = pass->schema,
                       .cancelled = &pass->cancelled },
        .progressive_syncs = options->enable_progressive_syncs,
        .earlier = pass->earlier,
    };
    enum replay replay = snapshot_replay(pass->snapshot, &pass->cancelled);
    pass->is_repeat = replay == REPLAY_SAME;
    if (pass->is_repeat)
        pass->desired_apps = desired_apps_ref(pass->earlier);
    else if (replay == REPLAY_DIFFERS &&
             (!pass->is_proof || read_clusters(pass->snapshot, err) == 0))
        desired_apps_build(&source, &pass->desired_apps, &pass->stage, err);
    if (snapshot_is_waiting(pass->snapshot))
        pass->interval_ms = expansion_interval_ms(definition, &options->generators);
}

/* On the pool. A template can swallow the error of a function that was refused memory, so nothing
 * that a refused pass gave is kept. */
static void build(void *arg)
{
    struct pass *pass = arg;
    struct err err = { 0 };

    desired_apps_unref(STEAL(pass->desired_apps));
    memory_gauge_read();
    budget_enter(&pass->memory);
    generate(pass, &err);
    budget_leave();
    free(pass->failure);
    pass->failure = xstrdup(err.text);
    if (pass->memory.is_refused || __atomic_load_n(&pass->cancelled, __ATOMIC_RELAXED))
        desired_apps_unref(STEAL(pass->desired_apps));
    budget_resize(&pass->memory, pass->desired_apps ? pass->desired_apps->bytes : 0);
}

static char *explain_refusal(const char *key)
{
    return xformat("the ApplicationSet \"%s\" needs more memory than it may take: at most %zu MiB, "
                   "and no more than it leaves free of the %zu MiB for all sets. Make it smaller, "
                   "or raise the controller's memory limit",
                   key_name(key), budget_of_one_account() >> 20, budget_available() >> 20);
}

static void log_warnings(struct pass_runner *runner, const struct warnings *warnings)
{
    autobuf all = { 0 };

    for (size_t i = 0; i < warnings->count; i++)
        buf_add_text(&all, warnings->items[i]);

    struct digest digest = digest_of(buf_str(&all));
    for (size_t i = 0; i < warnings->count && !digest_equal(digest, runner->warnings); i++)
        log_write(LOG_LEVEL_WARNING, runner->key, "%s", warnings->items[i]);
    runner->warnings = digest;
}

static void take_result(struct pass_runner *runner, struct pass *pass)
{
    autofree char *earlier_failure = STEAL(runner->failure);

    runner->state = pass->is_outdated ? RESULT_OUTDATED : RESULT_CURRENT;
    runner->ended_at = clock_ms();
    runner->refusals = pass->memory.is_refused ? runner->refusals + 1 : 0;
    if (!pass->desired_apps || pass->desired_apps->failed_rows) {
        runner->proof_began_ms = 0;
    } else if (pass->is_proof) {
        runner->proof_began_ms = pass->started_at;
        runner->proof_ended_ms = runner->ended_at;
    }
    if (pass->desired_apps) {
        desired_apps_unref(runner->desired_apps);
        runner->desired_apps = STEAL(pass->desired_apps);
        budget_resize(&runner->memory, runner->desired_apps->bytes);
        log_warnings(runner, &runner->desired_apps->warnings);
        return;
    }
    runner->failure = runner->refusals ? explain_refusal(runner->key) : STEAL(pass->failure);
    runner->failure_reason = runner->refusals ? "MemoryBudgetExceeded"
                             : pass->stage == PASS_RENDERING
                                 ? "RenderTemplateParamsError"
                                 : "ApplicationGenerationFromParamsError";
    if (!earlier_failure || strcmp(earlier_failure, runner->failure) != 0)
        log_write(LOG_LEVEL_ERROR, runner->key, "%s", runner->failure);
}

/* A set that was applied just after a push may have been given the refs that another set read just
 * before it. It would then fail until its next poll. */
static bool may_have_missed_a_push(const struct pass *pass)
{
    return pass->runner->state == RESULT_NONE && !pass->desired_apps && !pass->memory.is_refused &&
           pass->stage == PASS_GENERATING && snapshot_has_older_poll(pass->snapshot);
}

static void finish(struct pass *pass)
{
    struct pass_runner *runner = pass->runner;
    autofree char *namespace = str_dup(key_namespace(runner->key));

    metric_add(&repeats, NULL, pass->is_repeat);
    if (may_have_missed_a_push(pass))
        pass_request(runner, INPUTS_REFETCHED);
    take_result(runner, pass);
    free_work(pass);
    snapshot_conclude(pass->snapshot);
    pass_free(runner->last);
    runner->last = STEAL(runner->running);
    runner->io->passes--;
    metric_observe(&pass_seconds, LABELS("name", key_name(runner->key), "namespace", namespace),
                   (double)(runner->ended_at - pass->started_at) / 1000);
    runner->on_event(PASS_ENDED, runner->arg);
}

static void run(void *arg);

static void on_built(void *arg)
{
    struct pass *pass = arg;

    pass->job = NULL;
    if (!pass->runner) {
        pass->io->passes--;
        pass_free(pass);
    } else if (snapshot_is_waiting(pass->snapshot)) {
        desired_apps_unref(STEAL(pass->desired_apps));
        budget_resize(&pass->memory, 0);
        snapshot_limit_age(pass->snapshot, pass->interval_ms);
        snapshot_fetch(pass->snapshot, run);
    } else {
        finish(pass);
    }
}

static void run(void *arg)
{
    struct pass *pass = arg;

    pass->job = pool_submit(pass->io->loop, build, on_built, pass, &pass->cancelled);
}

static void on_input_change(void *arg)
{
    struct pass *pass = arg;
    struct pass_runner *runner = pass->runner;

    if (!runner)
        return;
    pass->is_outdated = true;
    if (runner->state == RESULT_CURRENT)
        runner->state = RESULT_OUTDATED;
    /* A pass under way sees the change too, or hears of it itself. */
    runner->is_wanted |= !runner->running || runner->running == pass;
    runner->on_event(PASS_INPUT_CHANGED, runner->arg);
}

static void start(struct pass_runner *runner, const struct cached_appset *appset,
                  const json_t *schema)
{
    struct pass *pass = xcalloc(1, sizeof(*pass));
    struct snapshot_options options = { .not_before = runner->not_before,
                                        .bypass_caches = runner->wants_proof,
                                        .on_change = on_input_change,
                                        .arg = pass };

    pass->io = runner->io;
    pass->runner = runner;
    pass->started_at = clock_ms();
    pass->is_proof = runner->wants_proof;
    pass->snapshot = snapshot_open(runner->io->inputs, &options);
    if (runner->last)
        snapshot_inherit(pass->snapshot, runner->last->snapshot);
    if (runner->last && runner->state != RESULT_NONE && !runner->failure && !pass->is_proof &&
        runner->desired_apps->is_repeatable)
        snapshot_expect(pass->snapshot, runner->last->snapshot);
    pass->memory =
        (struct budget_account){ .replaces = runner->memory.bytes, .stop = &pass->cancelled };
    pass->schema = json_share(schema);
    pass->earlier = runner->desired_apps ? desired_apps_ref(runner->desired_apps) : NULL;
    pass->key = xstrdup(runner->key);
    pass->definition = cached_appset_definition(appset);
    runner->running = pass;
    runner->is_wanted = false;
    runner->wants_proof = false;
    runner->io->passes++;
    run(pass);
}

void pass_request(struct pass_runner *runner, enum freshness freshness)
{
    uint64_t now = clock_ms();

    /* The pass under way will do, or else its end leads to another request. */
    if (freshness == INPUTS_PROVED && runner->running && runner->running->is_proof)
        return;
    if (freshness == INPUTS_RECENT)
        runner->not_before = MAX(runner->not_before, now - MIN(now, RECENT_MS));
    else if (freshness == INPUTS_REFETCHED)
        runner->not_before = now;
    runner->wants_proof |= freshness == INPUTS_PROVED;
    runner->is_wanted = true;
}

void pass_invalidate(struct pass_runner *runner)
{
    pass_cancel(runner);
    runner->state = RESULT_NONE;
    runner->proof_began_ms = 0;
    runner->is_wanted = true;
}

uint64_t pass_next_poll(const struct pass_runner *runner)
{
    if (!runner->last || runner->running)
        return 0;

    uint64_t period = runner->io->options->cache_sync_period_ms;
    uint64_t expiry = snapshot_expiry(runner->last->snapshot);
    uint64_t when =
        MIN(expiry ? expiry : UINT64_MAX, period ? runner->ended_at + period : UINT64_MAX);

    /* Other sets may have given memory back. */
    if (runner->refusals)
        when = MIN(when, runner->ended_at +
                             backoff_ms(runner->refusals - 1, 5 * SECOND_MS, 10 * MINUTE_MS));
    /* A source slower than its interval is not asked without pause. */
    return when == UINT64_MAX ? 0 : MAX(when, runner->ended_at + SECOND_MS / 2);
}

void pass_advance(struct pass_runner *runner, const struct cached_appset *appset,
                  const json_t *schema)
{
    if (runner->running)
        return;

    uint64_t poll = runner->is_wanted ? 0 : pass_next_poll(runner);
    if (runner->is_wanted || !runner->last || (poll && poll <= clock_ms()))
        start(runner, appset, schema);
}

void pass_cancel(struct pass_runner *runner)
{
    struct pass *pass = STEAL(runner->running);

    if (!pass)
        return;
    runner->is_wanted = true;
    if (!pass->job) {
        runner->io->passes--;
        pass_free(pass);
        return;
    }
    pass->runner = NULL;
    pool_cancel(pass->job);
}

void pass_stop(struct pass_runner *runner)
{
    pass_cancel(runner);
    pass_free(STEAL(runner->last));
}

void pass_runner_free(struct pass_runner *runner)
{
    autofree char *namespace = str_dup(key_namespace(runner->key));

    pass_stop(runner);
    desired_apps_unref(STEAL(runner->desired_apps));
    budget_resize(&runner->memory, 0);
    free(STEAL(runner->failure));
    metric_remove(&pass_seconds, LABELS("name", key_name(runner->key), "namespace", namespace));
}

bool pass_polls(const struct pass_runner *runner)
{
    return runner->last && snapshot_has_polled_input(runner->last->snapshot);
}

bool pass_is_idle(const struct pass_runner *runner)
{
    return !runner->running && !runner->is_wanted;
}

const struct snapshot *pass_snapshot(const struct pass_runner *runner)
{
    bool is_current = runner->state != RESULT_NONE && runner->last && pass_is_idle(runner);

    return is_current && !runner->failure ? runner->last->snapshot : NULL;
}

const char *pass_stale_reason(const struct pass_runner *runner)
{
    return runner->last ? snapshot_stale_reason(runner->last->snapshot) : NULL;
}
