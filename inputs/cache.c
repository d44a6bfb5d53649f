#include "inputs/cache.h"
#include "inputs/selector_filter.h"
#include "support/backoff.h"
#include "support/clock.h"
#include "support/http.h"
#include "support/json.h"
#include "support/metrics.h"

#define HUNG_AFTER_MS (3 * SECOND_MS)
#define FIRST_RETRY_MS (5 * SECOND_MS)
#define LONGEST_RETRY_MS (3 * MINUTE_MS)

struct open_service {
    const struct inputs_service *type;
    void *state;
};

struct inputs {
    uv_loop_t *loop;
    const struct inputs_options *options;
    struct http *http;
    struct map entries; /* of struct input, by key */
    size_t running;
    uint64_t epoch;
    struct {
        struct open_service *items;
        size_t count;
        size_t capacity;
    } services;
};

static const struct metric fetches = {
    "appsetd_input_fetches_total", METRIC_COUNTER,
    "Results that generators' inputs gave, by kind and outcome."
};

struct inputs *inputs_open(uv_loop_t *loop, const struct inputs_options *options)
{
    struct inputs *inputs = xcalloc(1, sizeof(*inputs));

    inputs->loop = loop;
    inputs->options = options;
    return inputs;
}

void inputs_close(struct inputs *inputs)
{
    if (!inputs)
        return;
    while (inputs->services.count) {
        struct open_service service = inputs->services.items[--inputs->services.count];

        service.type->close(service.state);
    }
    free(inputs->services.items);
    http_close(inputs->http);
    map_free(&inputs->entries);
    free(inputs);
}

void *inputs_service(struct inputs *inputs, const struct inputs_service *service)
{
    for (size_t i = 0; i < inputs->services.count; i++)
        if (inputs->services.items[i].type == service)
            return inputs->services.items[i].state;

    /* open() may use other services. They enter the list first, and so are closed after this one.
     */
    struct open_service opened = { service, service->open(inputs) };
    VECTOR_PUSH(&inputs->services, opened);
    return opened.state;
}

uv_loop_t *inputs_loop(const struct inputs *inputs)
{
    return inputs->loop;
}

const struct inputs_options *inputs_options(const struct inputs *inputs)
{
    return inputs->options;
}

struct http *inputs_http(struct inputs *inputs)
{
    if (!inputs->http)
        inputs->http = http_open(inputs->loop);
    return inputs->http;
}

struct inputs *input_owner(const struct input *input)
{
    return input->owner;
}

const json_t *input_request(const struct input *input)
{
    return input->request;
}

bool input_bypasses_caches(const struct input *input)
{
    return input->fetch_epoch != 0;
}

const void *input_requester(const struct input *input)
{
    return input->requester;
}

bool input_has_hung(const struct input *input)
{
    return input->has_hung;
}

void *input_state(const struct input *input)
{
    return input->state;
}

void input_set_state(struct input *input, void *state)
{
    input->state = state;
}

struct result result_copy(const struct result *result)
{
    struct result copy = *result;

    json_incref(copy.value);
    copy.failure = result->failure ? xstrdup(result->failure) : NULL;
    return copy;
}

void result_free(struct result *result)
{
    json_decref(result->value);
    free(result->failure);
    *result = (struct result){ 0 };
}

static void set_fetching(struct input *input, bool fetching)
{
    struct inputs *inputs = input->owner;

    if (fetching == (input->fetching_since != 0))
        return;
    input->fetching_since = fetching ? clock_ms() : 0;
    inputs->running += fetching ? 1 : -1;
    if (inputs->options->on_progress)
        inputs->options->on_progress(inputs->running, input->kind->name);
}

uint64_t inputs_start_epoch(struct inputs *inputs)
{
    return ++inputs->epoch;
}

void input_fetch(struct input *input, bool bypass_caches)
{
    if (input->fetching_since)
        return;
    set_fetching(input, true);
    input->fetch_epoch = bypass_caches ? input->owner->epoch : 0;
    input->kind->fetch(input);
}

void input_verify(struct input *input)
{
    if (input->verifying_epoch)
        return;
    input->verifying_epoch = input->owner->epoch;
    input->kind->verify(input);
}

static void notify(struct input *input)
{
    struct subscription *subscription;

    for (subscription = LIST_FIRST(&input->subscriptions); subscription;
         subscription = LIST_NEXT(subscription, link))
        subscription->on_result(subscription);
    json_decref(STEAL(input->changes));
}

const json_t *input_changes_since(struct input *input, const struct result *earlier)
{
    if (!input->changes || !digest_equal(input->changes_since, earlier->digest)) {
        json_decref(input->changes);
        input->changes = changed_objects(earlier->value, input->result.value);
        input->changes_since = earlier->digest;
    }
    return input->changes;
}

static void publish(struct input *input, struct result result)
{
    result.epoch = input->fetch_epoch;
    input->fetch_epoch = 0;
    result.started_at = input->fetching_since ? input->fetching_since : clock_ms();
    result_free(&input->result);
    input->result = result;
    set_fetching(input, false);
    metric_add(&fetches,
               LABELS("kind", input->kind->name, "outcome", result.value ? "ok" : "failed"), 1);
    notify(input);
}

void input_deliver(struct input *input, json_t *result)
{
    json_t *value = result ? result : json_null();

    input_deliver_measured(input, value, digest_of_json(value), json_footprint(value));
}

void input_deliver_measured(struct input *input, json_t *result, struct digest digest, size_t bytes)
{
    json_auto_t *value = result;
    bool is_same = input->result.value && digest_equal(digest, input->result.digest);

    input->failures = 0;
    input->has_hung = false;
    /* Snapshots hold the earlier tree, so an equal one would only double the memory. */
    publish(input, (struct result){ .value = json_incref(is_same ? input->result.value : value),
                                    .digest = digest,
                                    .bytes = bytes });
}

void input_fail(struct input *input, const struct err *err, uint64_t retry_after_ms)
{
    uint64_t backoff = backoff_ms(input->failures, FIRST_RETRY_MS, LONGEST_RETRY_MS);
    uint64_t now = clock_ms();

    input->failures++;
    input->has_hung = input->fetching_since && now - input->fetching_since >= HUNG_AFTER_MS;
    input->throttled_until = now + retry_after_ms;
    /* All failures have the same digest, so a new error text does not regenerate every set. */
    publish(input, (struct result){ .failure = xstrdup(err->text),
                                    .retry_at = now + MAX(backoff, retry_after_ms),
                                    .is_throttled = retry_after_ms > 0 });
}

void input_verified(struct input *input, const char *failure)
{
    input->verified_epoch = input->verifying_epoch;
    input->verifying_epoch = 0;
    free(input->verify_failure);
    input->verify_failure = failure ? xstrdup(failure) : NULL;
    notify(input);
}

void subscription_open(struct subscription *subscription, struct inputs *inputs, struct digest key,
                       const struct input_kind *kind, const json_t *request)
{
    struct input *input = map_get(&inputs->entries, digest_str(&key));

    if (!input) {
        input = xmalloc(sizeof(*input));
        *input = (struct input){
            .key = key, .owner = inputs, .kind = kind, .request = json_share(request)
        };
        map_put(&inputs->entries, digest_str(&input->key), input);
    }
    subscription->input = input;
    LIST_INSERT_HEAD(&input->subscriptions, subscription, link);
}

void subscription_close(struct subscription *subscription)
{
    struct input *input = STEAL(subscription->input);

    if (!input)
        return;
    LIST_REMOVE(subscription, link);
    if (!LIST_EMPTY(&input->subscriptions))
        return;
    map_remove(&input->owner->entries, digest_str(&input->key));
    if (input->kind->release)
        input->kind->release(input);
    set_fetching(input, false);
    result_free(&input->result);
    free(input->verify_failure);
    json_decref(input->request);
    free(input);
}
