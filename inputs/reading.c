#include "inputs/reading.h"

#include "inputs/input.h"
#include "inputs/interest.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/timer.h"

/* So that a set which wants very much neither floods the queues that all sets share, nor opens a
 * connection to every host at once. */
#define MAX_FETCHES 256
#define MAX_HELD_MIB 1024

/* One request of a reading. While a pass runs, the loop only reads entries that have a hold, and
 * the pass only adds new ones. */
struct entry {
    struct hold hold; /* first, so that a hold leads to its entry */
    struct reading *reading;
    struct digest key;
    const struct input_kind *kind;
    json_t *request;
    struct result result; /* set once while a pass runs */
    bool is_asked;        /* false only for one that was inherited */
    struct interest interest;
};

struct reading {
    struct inputs *inputs;
    struct reading_terms terms;
    uint64_t max_age_ms;
    struct map entries; /* by key */
    struct {
        struct entry **items;
        size_t count;
        size_t capacity;
    } wanted;
    size_t held_bytes;

    struct timer *timer;         /* calls the owner from the loop */
    void (*on_ready)(void *arg); /* set while fetching */
    uint64_t fetching_since;
    bool outdated;
    bool is_concluded;
    bool stops_loop; /* so that the turn in which it gets ready does not go on to block */
};

static bool is_good_enough(const struct reading *reading, const struct input *input)
{
    const struct result *result = &input->result;
    uint64_t now = clock_ms();

    if (!result_exists(result))
        return false;
    if (input->kind->life == INPUT_WATCHED ||
        (input->kind->life == INPUT_CONSTANT && result->value))
        return true;
    if (result->failure && now < input->quiet_until)
        return true;
    if (result->asked_at < reading->terms.not_before)
        return false;
    /* However slow the source, a fetch that began for this reading is as fresh as can be had. */
    if (result->asked_at >= reading->fetching_since)
        return true;
    if (result->failure)
        return now < result->retry_at;
    return !reading->max_age_ms || now - result->asked_at < reading->max_age_ms;
}

static bool is_full(const struct reading *reading)
{
    return reading->held_bytes > (size_t)MAX_HELD_MIB << 20;
}

/* Gives `entry` a result, or else starts its fetch and returns false. */
static bool settle(struct reading *reading, struct entry *entry)
{
    if (is_full(reading)) {
        hold_drop(&entry->hold);
        entry->result.failure =
            xformat("all that this set reads is more than %d MiB", MAX_HELD_MIB);
        return true;
    }
    if (!entry->hold.input)
        hold_take(&entry->hold, reading->inputs, entry->key, entry->kind, entry->request);
    if (!is_good_enough(reading, entry->hold.input)) {
        input_fetch(entry->hold.input);
        return false;
    }
    entry->result = result_copy(&entry->hold.input->result);
    reading->held_bytes += entry->result.bytes;
    return true;
}

/* Settles what is wanted, in order, until the most fetches that one reading may have are running.
 */
static void gather(struct reading *reading)
{
    struct entry **wanted = reading->wanted.items;
    size_t fetching = 0;
    size_t left = 0;
    size_t next = 0;

    for (; next < reading->wanted.count && fetching < MAX_FETCHES; next++) {
        if (settle(reading, wanted[next]))
            continue;
        fetching += !wanted[next]->kind->merges;
        wanted[left++] = wanted[next];
    }
    if (left == next)
        return;
    memmove(wanted + left, wanted + next, (reading->wanted.count - next) * sizeof(void *));
    reading->wanted.count -= next - left;
}

static void on_turn(void *arg)
{
    struct reading *reading = arg;

    if (reading->on_ready) {
        gather(reading);
        if (reading->wanted.count == 0) {
            if (reading->outdated)
                timer_start(reading->timer, 0);
            if (reading->stops_loop)
                uv_stop(inputs_loop(reading->inputs));

            void (*on_ready)(void *arg) = reading->on_ready;
            reading->on_ready = NULL;
            on_ready(reading->terms.arg);
            return;
        }
    }
    if (reading->outdated && reading->terms.on_change) {
        reading->outdated = false;
        reading->terms.on_change(reading->terms.arg);
    }
}

static void on_result(struct hold *hold)
{
    struct entry *entry = (struct entry *)hold;
    const struct result *latest = &hold->input->result;

    if (result_exists(&entry->result)) {
        if (digest_equal(entry->result.digest, latest->digest))
            return;
        if (entry->reading->is_concluded &&
            !interest_is_touched(&entry->interest, entry->result.value, latest->value)) {
            result_free(&entry->result);
            entry->result = result_copy(latest);
            return;
        }
        entry->reading->outdated = true;
    }
    timer_start(entry->reading->timer, 0);
}

static struct digest key_of(const struct input_kind *kind, const json_t *request)
{
    struct {
        uintptr_t kind;
        struct digest request;
    } identity = { (uintptr_t)kind, digest_of_json(request) };

    return digest_of((struct str){ (const char *)&identity, sizeof(identity) });
}

static struct entry *add_entry(struct reading *reading, struct digest key,
                               const struct input_kind *kind, const json_t *request)
{
    struct entry *entry = xmalloc(sizeof(*entry));

    *entry = (struct entry){ .hold.on_result = on_result,
                             .reading = reading,
                             .key = key,
                             .kind = kind,
                             .request = json_share(request) };
    map_put(&reading->entries, digest_str(&entry->key), entry);
    return entry;
}

static void entry_free(struct entry *entry)
{
    hold_drop(&entry->hold);
    result_free(&entry->result);
    interest_free(&entry->interest);
    json_decref(entry->request);
    free(entry);
}

int reading_get(struct reading *reading, const struct input_kind *kind, const json_t *request,
                const json_t **out, struct err *err)
{
    return reading_get_some(reading, kind, request, NULL, out, err);
}

int reading_get_some(struct reading *reading, const struct input_kind *kind, const json_t *request,
                     const struct selector *selector, const json_t **out, struct err *err)
{
    struct digest key = key_of(kind, request);
    struct entry *entry = map_get(&reading->entries, digest_str(&key));

    if (!entry) {
        entry = add_entry(reading, key, kind, request);
        VECTOR_PUSH(&reading->wanted, entry);
    }
    entry->is_asked = true;
    interest_add(&entry->interest, selector);
    if (entry->result.failure)
        return err_set(err, "%s", entry->result.failure);
    if (!entry->result.value)
        return err_set(err, "waiting for %s", kind->name);
    *out = entry->result.value;
    return 0;
}

bool reading_is_waiting(const struct reading *reading)
{
    return reading->wanted.count > 0;
}

const struct inputs_options *reading_options(const struct reading *reading)
{
    return inputs_options(reading->inputs);
}

struct reading *reading_open(struct inputs *inputs, const struct reading_terms *terms)
{
    struct reading *reading = xcalloc(1, sizeof(*reading));

    reading->inputs = inputs;
    reading->terms = *terms;
    reading->timer = timer_open(inputs_loop(inputs), on_turn, reading);
    return reading;
}

void reading_close(struct reading *reading)
{
    struct entry *entry;

    if (!reading)
        return;
    map_foreach(&reading->entries, entry)
        entry_free(entry);
    timer_close(reading->timer);
    map_free(&reading->entries);
    free(reading->wanted.items);
    free(reading);
}

void reading_inherit(struct reading *reading, const struct reading *earlier)
{
    const struct entry *old;

    map_foreach(&earlier->entries, old) {
        if (old->kind->life == INPUT_WATCHED && old->hold.input &&
            result_exists(&old->hold.input->result))
            settle(reading, add_entry(reading, old->key, old->kind, old->request));
    }
}

void reading_conclude(struct reading *reading)
{
    autofree struct entry **entries = map_values(&reading->entries);

    reading->is_concluded = true;
    for (struct entry **entry = entries; *entry; entry++) {
        if (!(*entry)->is_asked)
            entry_free(map_remove(&reading->entries, digest_str(&(*entry)->key)));
    }
}

void reading_limit_age(struct reading *reading, uint64_t max_age_ms)
{
    reading->max_age_ms = max_age_ms;
}

void reading_fetch(struct reading *reading, void (*on_ready)(void *arg))
{
    reading->on_ready = on_ready;
    reading->fetching_since = clock_ms();
    timer_start(reading->timer, 0);
}

static void on_ready_now(void *arg UNUSED)
{
}

void reading_fetch_now(struct reading *reading)
{
    reading->stops_loop = true;
    reading_fetch(reading, on_ready_now);
    while (reading->on_ready)
        uv_run(inputs_loop(reading->inputs), UV_RUN_ONCE);
    reading->stops_loop = false;
}

uint64_t reading_expiry(const struct reading *reading)
{
    uint64_t earliest = UINT64_MAX;
    const struct entry *entry;

    map_foreach(&reading->entries, entry) {
        if (!entry->hold.input || entry->kind->life == INPUT_WATCHED)
            continue;

        /* The input's own times, which another set's fetch may have moved on. */
        const struct result *result = &entry->hold.input->result;
        if (result->failure)
            earliest = MIN(earliest, result->retry_at);
        else if (entry->kind->life == INPUT_POLLED && reading->max_age_ms)
            earliest = MIN(earliest, result->asked_at + reading->max_age_ms);
    }
    return earliest == UINT64_MAX ? 0 : earliest;
}

const char *reading_doubt(const struct reading *reading)
{
    const struct entry *entry;

    map_foreach(&reading->entries, entry) {
        if (entry->hold.input && entry->hold.input->doubt)
            return entry->hold.input->doubt;
    }
    return NULL;
}

bool reading_any(const struct reading *reading,
                 bool (*test)(const struct input_kind *kind, const json_t *request, void *arg),
                 void *arg)
{
    const struct entry *entry;

    map_foreach(&reading->entries, entry) {
        if (test(entry->kind, entry->request, arg))
            return true;
    }
    return false;
}
