/* Neither TCP keepalive nor bookmarks reveal a connection that has gone silent. So the server is
 * asked to end each watch after a while, and one that it has not ended soon after is given up. */
#include "kube/watch.h"

#include <inttypes.h>

#include "kube/jitter.h"
#include "kube/list.h"
#include "kube/stream.h"
#include "support/backoff.h"
#include "support/clock.h"
#include "support/json_scan.h"
#include "support/timer.h"

#define FIRST_BACKOFF_MS UINT64_C(100)
#define MAX_BACKOFF_MS (10 * SECOND_MS)
#define LEAST_GRACE_MS (2 * SECOND_MS)
/* A watch that ends sooner, having brought nothing, counts as a failure. */
#define HEALTHY_MS (SECOND_MS / 2)
#define BATCH_MS 100

struct watch {
    struct kube *kube;
    char *path;
    enum watch_traffic traffic;
    watch_fn *fn; /* NULL once closed; the timer then frees it */
    void *arg;

    struct timer *timer;
    struct kube_list *list;
    struct kube_call *call;
    struct event_stream events;

    char *version;    /* to resume from; NULL when a list is needed */
    unsigned retries; /* since the last success */
    uint64_t started_at;
    bool advanced;
};

static void emit(struct watch *watch, enum watch_event event, struct str text)
{
    if (watch->fn)
        watch->fn(event, text, watch->arg);
}

/* `failure` may be NULL. */
static void retry(struct watch *watch, const char *failure)
{
    if (!watch->fn)
        return;
    kube_cancel(STEAL(watch->call));
    timer_start(watch->timer,
                jitter(backoff_ms(watch->retries++, FIRST_BACKOFF_MS, MAX_BACKOFF_MS), 0.5));
    emit(watch, failure ? WATCH_FAILED : WATCH_INTERRUPTED, str_of(failure));
}

static void relist(struct watch *watch, const char *failure)
{
    free(STEAL(watch->version));
    retry(watch, failure);
}

static void advance(struct watch *watch, struct str object)
{
    struct str version = json_scan_unquote(json_scan_at(object, "metadata", "resourceVersion"));

    if (version.len == 0 || str_is(version, watch->version))
        return;
    free(watch->version);
    watch->version = str_dup(version);
    watch->advanced = true;
    watch->retries = 0;
}

static void on_event(struct str type, struct str object, void *arg)
{
    struct watch *watch = arg;

    if (!watch->call)
        return;
    if (str_is(type, "ADDED") || str_is(type, "MODIFIED") || str_is(type, "DELETED")) {
        advance(watch, object);
        emit(watch, str_is(type, "DELETED") ? WATCH_DELETED : WATCH_CHANGED, object);
    } else if (str_is(type, "BOOKMARK")) {
        advance(watch, object);
    } else if (str_is(json_scan_at(object, "code"), "410")) {
        relist(watch, NULL);
    } else {
        /* Resuming could meet the same fault for ever; a list steps over it. */
        autofree char *message = kube_status_message(object, "the server broke off the watch");
        relist(watch, message);
    }
}

static void on_data(struct str piece, void *arg)
{
    struct watch *watch = arg;
    struct err err;

    /* A server sends its headers before the changes that were missed, and even before a 410. */
    if (piece.len == 0)
        timer_start(watch->timer, HEALTHY_MS);
    else if (event_stream_feed(&watch->events, piece, &err) < 0)
        relist(watch, err.text);
}

static void on_watch_end(const struct kube_reply *reply, void *arg)
{
    struct watch *watch = arg;
    bool lasted = clock_ms() - watch->started_at >= HEALTHY_MS;

    watch->call = NULL;
    if (reply->status == 410) {
        relist(watch, NULL);
    } else if (reply->status == 400 || reply->status == 504) {
        /* How servers refuse a version that they have never had. */
        relist(watch, reply->failure);
    } else if (reply->failure || !(lasted || watch->advanced)) {
        retry(watch, reply->failure);
    } else {
        watch->retries = 0;
        timer_start(watch->timer, 0);
    }
}

static void start_watching(struct watch *watch)
{
    uint64_t seconds = (jitter(kube_watch_timeout(watch->kube), 0.25) + SECOND_MS - 1) / SECOND_MS;
    uint64_t length_ms = seconds * SECOND_MS;
    autobuf path = { 0 };

    buf_add_text(&path, watch->path);
    buf_add_query(&path, "resourceVersion", str_of(watch->version));
    buf_format(&path, "&watch=true&allowWatchBookmarks=true&timeoutSeconds=%" PRIu64, seconds);

    const struct kube_request request = {
        .path = buf_text(&path),
        .timeout_ms = length_ms + MAX(length_ms / 6, LEAST_GRACE_MS),
        .urgent = true,
        .batch_ms = watch->traffic == WATCH_BUSY ? BATCH_MS : 0,
        .on_data = on_data,
    };
    watch->events = (struct event_stream){ .on_event = on_event, .arg = watch };
    watch->started_at = clock_ms();
    watch->advanced = false;
    watch->call = kube_send(watch->kube, &request, on_watch_end, watch);
}

static void on_list_event(enum watch_event event, struct str text, void *arg)
{
    struct watch *watch = arg;

    if (event == WATCH_FAILED) {
        autofree char *failure = str_dup(text);

        watch->list = NULL;
        retry(watch, failure);
    } else if (event == WATCH_LIST_ENDED) {
        watch->list = NULL;
        watch->version = str_dup(text);
        timer_start(watch->timer, 0);
        emit(watch, event, STR(""));
    } else {
        emit(watch, event, text);
    }
}

static void on_timer(void *arg)
{
    struct watch *watch = arg;

    if (watch->call) {
        emit(watch, WATCH_FOLLOWING, STR(""));
        return;
    }
    event_stream_free(&watch->events);
    if (!watch->fn) {
        timer_close(watch->timer);
        free(watch->version);
        free(watch->path);
        free(watch);
    } else if (watch->version) {
        start_watching(watch);
    } else {
        watch->list = kube_list_start(watch->kube, watch->path, on_list_event, watch);
    }
}

struct watch *watch_open(struct kube *kube, const char *path, enum watch_traffic traffic,
                         watch_fn *fn, void *arg)
{
    struct watch *watch = xcalloc(1, sizeof(*watch));

    watch->kube = kube;
    watch->path = xstrdup(path);
    watch->traffic = traffic;
    watch->fn = fn;
    watch->arg = arg;
    watch->timer = timer_open(kube_loop(kube), on_timer, watch);
    timer_start(watch->timer, 0);
    return watch;
}

void watch_close(struct watch *watch)
{
    if (!watch)
        return;
    watch->fn = NULL;
    kube_list_cancel(STEAL(watch->list));
    kube_cancel(STEAL(watch->call));
    timer_start(watch->timer, 0);
}
