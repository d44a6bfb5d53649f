#include "inputs/api/grant.h"

#include <sys/queue.h>

#include "inputs/api/pager.h"
#include "support/clock.h"
#include "support/digest.h"
#include "support/map.h"
#include "support/timer.h"

/* Credentials must outlast a wait in a server's queue, and a clock that is a little off. */
#define MARGIN_SECONDS 300
#define UNKNOWN_LIFE_SECONDS 600
#define MAX_LIFE_SECONDS 3600

struct grant_wait {
    struct grant *grant;
    TAILQ_ENTRY(grant_wait) link;
    grant_fn *fn;
    void *arg;
};

struct grant {
    struct inputs *inputs;
    struct digest key;
    const struct grant_kind *kind;
    json_t *request;
    TAILQ_HEAD(, grant_wait) waits;
    struct timer *timer; /* tells the waits */

    struct pager *pager; /* set while credentials are being obtained */
    void (*on_answer)(struct grant *grant, const json_t *answer);

    json_t *credentials;
    uint64_t good_until;
    struct err failure; /* if there are no credentials */
};

static void free_grant(struct grant *grant)
{
    pager_close(grant->pager);
    timer_close(grant->timer);
    json_decref(grant->credentials);
    json_decref(grant->request);
    free(grant);
}

static void *grants_open(struct inputs *inputs UNUSED)
{
    return xcalloc(1, sizeof(struct map));
}

static void grants_close(void *grants)
{
    struct grant *grant;
    map_foreach(grants, grant)
        free_grant(grant);
    map_free(grants);
    free(grants);
}

static const struct inputs_service grants_service = { grants_open, grants_close };

static bool is_good(const struct grant *grant)
{
    return grant->credentials && clock_ms() < grant->good_until;
}

static void forget_expired(struct map *grants)
{
    autofree struct grant **all = map_values(grants);
    for (struct grant **grant = all; *grant; grant++)
        if (TAILQ_EMPTY(&(*grant)->waits) && !is_good(*grant))
            free_grant(map_remove(grants, digest_str(&(*grant)->key)));
}

/* Tells one wait on each turn of the loop, as a callback may cancel others or ask again. */
static void on_settled(void *arg)
{
    struct grant *grant = arg;
    autofree struct grant_wait *wait = TAILQ_FIRST(&grant->waits);
    if (!wait)
        return;

    TAILQ_REMOVE(&grant->waits, wait, link);
    if (!TAILQ_EMPTY(&grant->waits))
        timer_start(grant->timer, 0);

    json_auto_t *credentials = json_incref(grant->credentials);
    struct err failure = grant->failure;
    wait->fn(credentials, credentials ? NULL : &failure, wait->arg);
}

static struct grant *find_grant(struct inputs *inputs, const struct grant_kind *kind,
                                const json_t *request)
{
    struct map *grants = inputs_service(inputs, &grants_service);
    json_auto_t *identity = json_pack("[sO]", kind->name, request);
    struct digest key = digest_of_json(identity);
    struct grant *grant = map_get(grants, digest_str(&key));
    if (grant)
        return grant;

    forget_expired(grants);
    grant = xcalloc(1, sizeof(*grant));
    grant->inputs = inputs;
    grant->key = key;
    grant->kind = kind;
    grant->request = json_share(request);
    grant->timer = timer_open(inputs_loop(inputs), on_settled, grant);
    TAILQ_INIT(&grant->waits);
    map_put(grants, digest_str(&grant->key), grant);
    return grant;
}

struct grant_wait *grant_get(struct inputs *inputs, const struct grant_kind *kind,
                             const json_t *request, grant_fn *fn, void *arg)
{
    struct grant *grant = find_grant(inputs, kind, request);
    struct grant_wait *wait = xmalloc(sizeof(*wait));

    *wait = (struct grant_wait){ .grant = grant, .fn = fn, .arg = arg };
    TAILQ_INSERT_TAIL(&grant->waits, wait, link);
    if (is_good(grant)) {
        timer_start(grant->timer, 0);
    } else if (!grant->pager) {
        timer_stop(grant->timer);
        kind->obtain(grant);
    }
    return wait;
}

void grant_cancel(struct grant_wait *wait)
{
    if (!wait)
        return;

    struct grant *grant = wait->grant;
    TAILQ_REMOVE(&grant->waits, wait, link);
    free(wait);
    if (TAILQ_EMPTY(&grant->waits))
        pager_close(STEAL(grant->pager));
}

void grant_forget(struct inputs *inputs, const json_t *credentials)
{
    struct grant *grant;
    map_foreach(inputs_service(inputs, &grants_service), grant)
        if (json_same(grant->credentials, credentials))
            grant->good_until = 0;
}

const json_t *grant_request(const struct grant *grant)
{
    return grant->request;
}

static void on_read(const struct pager_result *result, void *arg)
{
    struct grant *grant = arg;
    json_auto_t *answer = result->answer;

    pager_close(STEAL(grant->pager));
    if (answer)
        grant->on_answer(grant, json_is_null(answer) ? NULL : answer);
    else
        grant_fail(grant, &result->err);
}

void grant_ask(struct grant *grant, const struct query *query,
               void (*on_answer)(struct grant *grant, const json_t *answer))
{
    json_auto_t *packed = query_pack(query);

    grant->on_answer = on_answer;
    grant->pager = pager_open(grant->inputs, packed, on_read, grant);
    pager_read(grant->pager);
}

void grant_deliver(struct grant *grant, json_t *credentials, int64_t expires)
{
    int64_t life = expires ? expires - clock_unix() : UNKNOWN_LIFE_SECONDS;

    life = MAX(MIN(life, MAX_LIFE_SECONDS), 0);
    json_decref(grant->credentials);
    grant->credentials = credentials;
    grant->good_until = clock_ms() + (uint64_t)MAX(life - MARGIN_SECONDS, life / 2) * SECOND_MS;
    timer_start(grant->timer, 0);
}

void grant_fail(struct grant *grant, const struct err *err)
{
    json_decref(STEAL(grant->credentials));
    grant->failure = *err;
    err_prepend(&grant->failure, "%s", grant->kind->name);
    timer_start(grant->timer, 0);
}
