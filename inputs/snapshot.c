#include "inputs/snapshot.h"

#include "inputs/cache.h"
#include "inputs/retained.h"
#include "inputs/selector_filter.h"
#include "support/budget.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/timer.h"

/* So that a set which wants very much neither floods the queues that all sets share, nor opens a
 * connection to every host at once. */
#define MAX_FETCHES 256
#define MAX_HELD_BYTES ((size_t)1024 << 20)
#define VERIFY_RETRY_MS (5 * SECOND_MS)

/* One request of a snapshot. While a pass runs, the loop only reads entries that are subscribed,
 * and the pass only adds new ones. */
struct entry {
    struct subscription subscription; /* first, so that on_result() can cast it to the entry */
    struct snapshot *snapshot;
    struct digest key;
    const struct input_kind *kind;
    json_t *request;
    struct result result; /* set once while a pass runs */
    bool is_used;         /* false while it is only inherited from an earlier snapshot */
    struct selector_filter selector_filter;

    bool is_read_directly; /* outside any query */
    /* The same two of the snapshot given to snapshot_expect(). */
    bool was_read_directly;
    struct selector_filter earlier_filter;
};

struct snapshot {
    struct inputs *inputs;
    struct snapshot_options options;
    uint64_t epoch; /* 0 unless it bypasses caches */
    uint64_t max_age_ms;
    struct map entries; /* by key */
    struct {
        struct entry **items;
        size_t count;
        size_t capacity;
    } wanted;
    size_t held_bytes;

    struct query_log queries;
    struct query_log expected; /* empty once a result has differed */
    unsigned round;            /* how often it has fetched */
    bool is_in_query;

    struct retained retained; /* the polled inputs of earlier snapshots */
    uint64_t opened_at;
    uint64_t resumes_from; /* when the first of the throttled snapshots before it opened; or 0 */
    bool is_throttled;     /* it concluded with a polled input whose source asked for a pause */

    struct timer *timer;         /* calls the owner from the loop */
    void (*on_ready)(void *arg); /* set while fetching */
    uint64_t fetching_since;
    bool outdated;
    bool is_concluded;
    bool stops_loop; /* for snapshot_fetch_now(), whose uv_run() would else block in its poll */
};

static bool is_fresh_enough(const struct snapshot *snapshot, const struct input *input)
{
    const struct result *result = &input->result;
    uint64_t now = clock_ms();

    if (!result_exists(result))
        return false;
    if (input->kind->life == INPUT_WATCHED || (result->failure && now < input->throttled_until))
        return true;
    if (snapshot->epoch)
        return result->epoch >= snapshot->epoch;
    if (input->kind->life == INPUT_CONSTANT && result->value)
        return true;
    if (result->started_at < snapshot->options.not_before)
        return false;
    /* However slow the source, a fetch that began for this snapshot is as fresh as can be had. */
    if (result->started_at >= snapshot->fetching_since)
        return true;
    if (result->failure)
        return now < result->retry_at;
    /* Otherwise, a set that needs more requests than its quota allows would never be generated. */
    if (snapshot->resumes_from && result->started_at >= snapshot->resumes_from)
        return true;
    return !snapshot->max_age_ms || now - result->started_at < snapshot->max_age_ms;
}

static size_t max_held_bytes(void)
{
    return MIN(MAX_HELD_BYTES, budget_of_one_account());
}

/* The input's request is equal to the entry's, so all its subscribers keep that one. */
static void subscribe(struct snapshot *snapshot, struct entry *entry)
{
    json_auto_t *request = entry->request;

    subscription_open(&entry->subscription, snapshot->inputs, entry->key, entry->kind, request);
    entry->request = json_share(entry->subscription.input->request);
}

/* Gives `entry` a result, or else starts its fetch or verification and returns false. */
static bool resolve(struct snapshot *snapshot, struct entry *entry)
{
    if (snapshot->held_bytes > max_held_bytes()) {
        subscription_close(&entry->subscription);
        entry->result.failure =
            xformat("all that this set reads is more than %zu MiB", max_held_bytes() >> 20);
        return true;
    }
    if (!entry->subscription.input)
        subscribe(snapshot, entry);

    struct input *input = entry->subscription.input;
    if (!is_fresh_enough(snapshot, input)) {
        input->requester = snapshot;
        input_fetch(input, snapshot->options.bypass_caches);
        return false;
    }

    bool needs_proof = snapshot->epoch && entry->kind->life == INPUT_WATCHED && input->result.value;
    if (needs_proof && input->verified_epoch < snapshot->epoch) {
        input_verify(input);
        return false;
    }
    if (needs_proof && input->verify_failure)
        entry->result = (struct result){ .failure = xstrdup(input->verify_failure),
                                         .retry_at = clock_ms() + VERIFY_RETRY_MS };
    else
        entry->result = result_copy(&input->result);
    snapshot->held_bytes += entry->result.bytes;
    return true;
}

/* Resolves the wanted entries in order, until MAX_FETCHES are running.
 */
static void resolve_wanted(struct snapshot *snapshot)
{
    struct entry **wanted = snapshot->wanted.items;
    size_t fetching = 0;
    size_t left = 0;
    size_t next = 0;

    for (; next < snapshot->wanted.count && fetching < MAX_FETCHES; next++) {
        if (resolve(snapshot, wanted[next]))
            continue;
        fetching += !wanted[next]->kind->merges;
        wanted[left++] = wanted[next];
    }
    if (left == next)
        return;
    memmove(wanted + left, wanted + next, (snapshot->wanted.count - next) * sizeof(void *));
    snapshot->wanted.count -= next - left;
}

static void on_timer(void *arg)
{
    struct snapshot *snapshot = arg;

    if (snapshot->on_ready) {
        resolve_wanted(snapshot);
        if (snapshot->wanted.count == 0) {
            if (snapshot->outdated)
                timer_start(snapshot->timer, 0);
            if (snapshot->stops_loop)
                uv_stop(inputs_loop(snapshot->inputs));

            void (*on_ready)(void *arg) = snapshot->on_ready;
            snapshot->on_ready = NULL;
            on_ready(snapshot->options.arg);
            return;
        }
    }
    if (snapshot->outdated && snapshot->options.on_change) {
        snapshot->outdated = false;
        snapshot->options.on_change(snapshot->options.arg);
    }
}

static void on_result(struct subscription *subscription)
{
    struct entry *entry = (struct entry *)subscription;
    const struct result *latest = &subscription->input->result;

    if (result_exists(&entry->result)) {
        if (digest_equal(entry->result.digest, latest->digest))
            return;
        if (entry->snapshot->is_concluded && !entry->selector_filter.matches_all &&
            !selector_filter_matches_any(
                &entry->selector_filter,
                input_changes_since(subscription->input, &entry->result))) {
            result_free(&entry->result);
            entry->result = result_copy(latest);
            return;
        }
        entry->snapshot->outdated = true;
    }
    timer_start(entry->snapshot->timer, 0);
}

static struct digest key_of(const struct input_kind *kind, const json_t *request)
{
    return digest_join(digest_of(str_of(kind->name)), digest_of_json(request));
}

static struct entry *add_entry(struct snapshot *snapshot, struct digest key,
                               const struct input_kind *kind, const json_t *request)
{
    struct entry *entry = xmalloc(sizeof(*entry));

    *entry = (struct entry){ .subscription.on_result = on_result,
                             .snapshot = snapshot,
                             .key = key,
                             .kind = kind,
                             .request = json_share(request) };
    map_put(&snapshot->entries, digest_str(&entry->key), entry);
    return entry;
}

static void entry_free(struct entry *entry)
{
    subscription_close(&entry->subscription);
    result_free(&entry->result);
    selector_filter_free(&entry->selector_filter);
    selector_filter_free(&entry->earlier_filter);
    json_decref(entry->request);
    free(entry);
}

int snapshot_get(struct snapshot *snapshot, const struct input_kind *kind, const json_t *request,
                 const json_t **out, struct err *err)
{
    return snapshot_get_some(snapshot, kind, request, NULL, out, err);
}

int snapshot_get_some(struct snapshot *snapshot, const struct input_kind *kind,
                      const json_t *request, const struct selector *selector, const json_t **out,
                      struct err *err)
{
    struct digest key = key_of(kind, request);
    struct entry *entry = map_get(&snapshot->entries, digest_str(&key));

    if (!entry) {
        entry = add_entry(snapshot, key, kind, request);
        VECTOR_PUSH(&snapshot->wanted, entry);
    }
    entry->is_used = true;
    entry->is_read_directly |= !snapshot->is_in_query;
    selector_filter_add(&entry->selector_filter, selector);
    if (entry->result.failure)
        return err_set(err, "%s", entry->result.failure);
    if (!entry->result.value)
        return err_set(err, "waiting for %s", kind->name);
    *out = entry->result.value;
    return 0;
}

/* *logged is set even on failure. */
static int run_query(struct snapshot *snapshot, query_fn *fn, const json_t *request,
                     const bool *cancelled, struct logged_query **logged, json_t **out,
                     struct err *err)
{
    struct logged_query *query = query_log_add(&snapshot->queries, fn, request, snapshot->round);

    snapshot->is_in_query = true;
    int status = fn(snapshot, request, cancelled, out, err);
    snapshot->is_in_query = false;
    if (status == 0 && !query->has_result) {
        query->result = digest_of_json(*out);
        query->has_result = true;
    }
    *logged = query;
    return status;
}

int snapshot_query(struct snapshot *snapshot, query_fn *fn, const json_t *request,
                   const bool *cancelled, json_t **out, struct err *err)
{
    struct logged_query *logged;

    return run_query(snapshot, fn, request, cancelled, &logged, out, err);
}

/* A round starts only when those before it gave the same results. Otherwise this could fetch from a
 * repository that a changed file no longer names, and wait for it. */
static enum replay compare_queries(struct snapshot *snapshot, const bool *cancelled)
{
    struct logged_query **expected = snapshot->expected.items;
    enum replay outcome = REPLAY_SAME;

    for (size_t i = 0; i < snapshot->expected.count; i++) {
        json_auto_t *result = NULL;
        struct logged_query *query;
        struct err ignored;

        if (outcome == REPLAY_WAITS && expected[i]->round != expected[i - 1]->round)
            break;

        int status = run_query(snapshot, expected[i]->fn, expected[i]->request, cancelled, &query,
                               &result, &ignored);
        if (status < 0 && snapshot_is_waiting(snapshot))
            outcome = REPLAY_WAITS;
        else if (status < 0 || !digest_equal(query->result, expected[i]->result))
            return REPLAY_DIFFERS;
    }
    return outcome;
}

enum replay snapshot_replay(struct snapshot *snapshot, const bool *cancelled)
{
    enum replay outcome =
        snapshot->expected.count ? compare_queries(snapshot, cancelled) : REPLAY_DIFFERS;
    struct entry *entry;

    if (outcome != REPLAY_WAITS)
        query_log_free(&snapshot->expected);
    if (outcome != REPLAY_SAME)
        return outcome;
    map_foreach(&snapshot->entries, entry) {
        if (entry->was_read_directly) {
            entry->is_used = entry->is_read_directly = true;
            selector_filter_merge(&entry->selector_filter, &entry->earlier_filter);
        }
    }
    return REPLAY_SAME;
}

bool snapshot_is_waiting(const struct snapshot *snapshot)
{
    return snapshot->wanted.count > 0;
}

const struct inputs_options *snapshot_inputs_options(const struct snapshot *snapshot)
{
    return inputs_options(snapshot->inputs);
}

struct snapshot *snapshot_open(struct inputs *inputs, const struct snapshot_options *options)
{
    struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));

    snapshot->inputs = inputs;
    snapshot->options = *options;
    snapshot->opened_at = clock_ms();
    snapshot->epoch = options->bypass_caches ? inputs_start_epoch(inputs) : 0;
    snapshot->timer = timer_open(inputs_loop(inputs), on_timer, snapshot);
    return snapshot;
}

void snapshot_close(struct snapshot *snapshot)
{
    struct entry *entry;

    if (!snapshot)
        return;
    map_foreach(&snapshot->entries, entry)
        entry_free(entry);
    retained_free(&snapshot->retained);
    timer_close(snapshot->timer);
    query_log_free(&snapshot->queries);
    query_log_free(&snapshot->expected);
    map_free(&snapshot->entries);
    free(snapshot->wanted.items);
    free(snapshot);
}

void snapshot_inherit(struct snapshot *snapshot, const struct snapshot *earlier)
{
    const struct entry *old;

    retained_add_all(&snapshot->retained, &earlier->retained);
    map_foreach(&earlier->entries, old) {
        if (old->kind->life == INPUT_POLLED && old->subscription.input)
            retained_add(&snapshot->retained, old->subscription.input);
    }
    if (snapshot->options.bypass_caches)
        return;
    if (earlier->is_throttled)
        snapshot->resumes_from = earlier->resumes_from ? earlier->resumes_from : earlier->opened_at;
    map_foreach(&earlier->entries, old) {
        if (old->kind->life == INPUT_WATCHED && old->subscription.input &&
            result_exists(&old->subscription.input->result))
            resolve(snapshot, add_entry(snapshot, old->key, old->kind, old->request));
    }
}

void snapshot_expect(struct snapshot *snapshot, const struct snapshot *earlier)
{
    const struct entry *old;

    if (earlier->queries.count == 0)
        return;
    map_foreach(&earlier->entries, old) {
        struct entry *entry = map_get(&snapshot->entries, digest_str(&old->key));

        if (!old->is_read_directly)
            continue;
        if (!entry || !entry->result.value ||
            !digest_equal(entry->result.digest, old->result.digest))
            return;
        entry->was_read_directly = true;
        selector_filter_merge(&entry->earlier_filter, &old->selector_filter);
    }
    query_log_copy(&snapshot->expected, &earlier->queries);
}

void snapshot_conclude(struct snapshot *snapshot)
{
    autofree struct entry **entries = map_values(&snapshot->entries);
    bool has_failure = false;

    snapshot->is_concluded = true;
    for (struct entry **entry = entries; *entry; entry++) {
        const struct result *result = &(*entry)->result;

        if (!(*entry)->is_used) {
            entry_free(map_remove(&snapshot->entries, digest_str(&(*entry)->key)));
        } else if (result->failure) {
            has_failure = true;
            snapshot->is_throttled |= result->is_throttled && (*entry)->kind->life == INPUT_POLLED;
        }
    }
    if (!has_failure)
        retained_free(&snapshot->retained);
}

void snapshot_limit_age(struct snapshot *snapshot, uint64_t max_age_ms)
{
    snapshot->max_age_ms = max_age_ms;
}

void snapshot_fetch(struct snapshot *snapshot, void (*on_ready)(void *arg))
{
    snapshot->round++;
    snapshot->on_ready = on_ready;
    snapshot->fetching_since = clock_ms();
    timer_start(snapshot->timer, 0);
}

static void on_ready_now(void *arg UNUSED)
{
}

void snapshot_fetch_now(struct snapshot *snapshot)
{
    snapshot->stops_loop = true;
    snapshot_fetch(snapshot, on_ready_now);
    while (snapshot->on_ready)
        uv_run(inputs_loop(snapshot->inputs), UV_RUN_ONCE);
    snapshot->stops_loop = false;
}

bool snapshot_has_polled_input(const struct snapshot *snapshot)
{
    const struct entry *entry;

    map_foreach(&snapshot->entries, entry) {
        if (entry->kind->life == INPUT_POLLED)
            return true;
    }
    return false;
}

bool snapshot_has_older_poll(const struct snapshot *snapshot)
{
    const struct entry *entry;

    map_foreach(&snapshot->entries, entry) {
        if (entry->kind->life == INPUT_POLLED && entry->result.value &&
            entry->result.started_at < snapshot->opened_at)
            return true;
    }
    return false;
}

uint64_t snapshot_expiry(const struct snapshot *snapshot)
{
    uint64_t earliest = UINT64_MAX;
    const struct entry *entry;

    map_foreach(&snapshot->entries, entry) {
        /* The watch has a result, but could not prove it current. */
        if (entry->kind->life == INPUT_WATCHED && entry->result.failure &&
            entry->subscription.input && entry->subscription.input->result.value)
            earliest = MIN(earliest, entry->result.retry_at);
        if (!entry->subscription.input || entry->kind->life == INPUT_WATCHED)
            continue;

        /* The input's own times, which another set's fetch may have moved on. */
        const struct result *result = &entry->subscription.input->result;
        if (result->failure)
            earliest = MIN(earliest, result->retry_at);
        else if (entry->kind->life == INPUT_POLLED && snapshot->max_age_ms &&
                 !snapshot->is_throttled)
            earliest = MIN(earliest, result->started_at + snapshot->max_age_ms);
    }
    return earliest == UINT64_MAX ? 0 : earliest;
}

const char *snapshot_stale_reason(const struct snapshot *snapshot)
{
    const struct entry *entry;

    map_foreach(&snapshot->entries, entry) {
        const struct input *input = entry->subscription.input;
        const char *reason =
            input && input->kind->stale_reason ? input->kind->stale_reason(input) : NULL;

        if (reason)
            return reason;
    }
    return NULL;
}

bool snapshot_any(const struct snapshot *snapshot,
                  bool (*test)(const struct input_kind *kind, const json_t *request, void *arg),
                  void *arg)
{
    const struct entry *entry;

    map_foreach(&snapshot->entries, entry) {
        if (test(entry->kind, entry->request, arg))
            return true;
    }
    return false;
}
