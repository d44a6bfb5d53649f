#include "controller/controller.h"

#include <malloc.h>

#include "controller/events.h"
#include "controller/plan/jq.h"
#include "controller/probes.h"
#include "controller/sets.h"
#include "controller/survey.h"
#include "controller/webhook/webhook.h"
#include "support/log.h"

/* The reference's own, so that the two never write at once. */
#define LEASE_NAME "58ac56fa.applicationsets.argoproj.io"

enum { MAX_THREADS = 64 };

struct runtime {
    struct controller controller; /* first, so that callbacks can take either */
    struct http_server *probes;
    struct http_server *metrics;
    struct webhook *webhook;
    struct watch *set_watch;
    struct watch *application_watch;
    struct survey *survey;
    uv_signal_t signals[2];
    bool is_stopping;
    bool lost_lease;
};

static void wake_if_synced(struct controller *controller)
{
    if (!controller_is_synced(controller))
        return;
    if (!controller->has_synced)
        log_info("watching %zu ApplicationSets and %zu Applications", controller->sets.count,
                 controller->store.applications.count);
    controller->has_synced = true;
    sets_plan_all(controller);
}

static void on_site_read(struct controller *controller)
{
    if (controller->has_synced)
        sets_validate_all(controller);
    else
        wake_if_synced(controller);
}

static void follow_watch(struct controller *controller, enum watch_event event, struct str text,
                         const char *kind)
{
    if (event == WATCH_FAILED)
        log_warning("watching %s: %.*s", kind, STR_ARG(text));
    else if (event == WATCH_LIST_ENDED)
        wake_if_synced(controller);
}

static void on_set_event(enum watch_event event, struct str text, void *arg)
{
    sets_on_event(event, text, arg);
    follow_watch(arg, event, text, "ApplicationSets");
}

static void on_application_event(enum watch_event event, struct str text, void *arg)
{
    struct controller *controller = arg;

    store_on_event(event, text, &controller->store);
    follow_watch(controller, event, text, "Applications");
}

static void on_lease_event(enum lease_event event, void *arg)
{
    struct runtime *runtime = arg;

    runtime->controller.leads = event == LEASE_ACQUIRED && !runtime->is_stopping;
    if (event == LEASE_ACQUIRED) {
        log_info("this replica leads");
        wake_if_synced(&runtime->controller);
    } else {
        runtime->lost_lease = true;
        uv_stop(runtime->controller.loop);
    }
}

static bool may_write(void *arg)
{
    const struct runtime *runtime = arg;
    const struct controller *controller = &runtime->controller;

    /* A standby writes nothing but a webhook's refresh annotation. */
    return !runtime->is_stopping && !runtime->lost_lease &&
           (!controller->leads || !controller->lease || lease_is_held(controller->lease));
}

static void stop_loop(void *arg)
{
    uv_stop(((struct controller *)arg)->loop);
}

/* Ends all that could write, so that the next leader can start at once. */
static void stop_work(struct runtime *runtime)
{
    struct controller *controller = &runtime->controller;

    runtime->is_stopping = true;
    controller->leads = false;
    controller->sets_synced = false;
    watch_close(STEAL(runtime->set_watch));
    watch_close(STEAL(runtime->application_watch));
    sets_free(controller);
    events_close(STEAL(controller->events));
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct runtime *runtime = handle->data;
    bool is_second = runtime->is_stopping;

    log_info("stopping on %s", number == SIGTERM ? "SIGTERM" : "SIGINT");
    stop_work(runtime);
    if (runtime->controller.lease && !is_second)
        lease_release(runtime->controller.lease, stop_loop, runtime);
    else
        stop_loop(runtime);
}

static void watch_signals(struct runtime *runtime)
{
    static const int numbers[COUNT(runtime->signals)] = { SIGTERM, SIGINT };

    for (size_t i = 0; i < COUNT(numbers); i++) {
        uv_signal_init(runtime->controller.loop, &runtime->signals[i]);
        runtime->signals[i].data = runtime;
        uv_signal_start(&runtime->signals[i], on_signal, numbers[i]);
    }
}

/* Must come before the first thread starts. */
static void size_process(const struct controller_options *options)
{
    autofree char *threads =
        xformat("%d", (int)MIN(MAX(options->concurrent_reconciliations, 1), MAX_THREADS));

    setenv("UV_THREADPOOL_SIZE", threads, 1);
#ifdef M_ARENA_MAX
    /* Each thread would keep a heap as large as the largest set that it ever rendered. */
    mallopt(M_ARENA_MAX, 1);
#endif
}

/* As in the reference, "0" and "" turn a port off. */
static bool is_on(const char *address)
{
    return address && *address && strcmp(address, "0") != 0;
}

static int open_ports(struct runtime *runtime, struct err *err)
{
    struct controller *controller = &runtime->controller;
    const struct controller_options *options = controller->options;

    if (is_on(options->probe_addr) &&
        http_server_open(controller->loop, options->probe_addr, probes_answer, controller,
                         &runtime->probes, err) < 0)
        return err_wrap(err, "--probe-addr");
    if (is_on(options->metrics_addr) &&
        http_server_open(controller->loop, options->metrics_addr, metrics_answer, controller,
                         &runtime->metrics, err) < 0)
        return err_wrap(err, "--metrics-addr");
    if (is_on(options->webhook_addr) &&
        webhook_open(controller, controller->loop, controller->inputs, options->webhook_addr,
                     &runtime->webhook, err) < 0)
        return err_wrap(err, "--webhook-addr");
    return 0;
}

static struct watch *open_watch(struct controller *controller, const char *resource, watch_fn *fn)
{
    autofree char *path = scope_path(controller->scope, resource);

    return watch_open(controller->kube, path, WATCH_BUSY, fn, controller);
}

static int start(struct runtime *runtime, const struct inputs_options *inputs, struct err *err)
{
    struct controller *controller = &runtime->controller;
    const struct controller_options *options = controller->options;
    const char *pod_namespace = kube_pod_namespace(controller->kube);

    controller->inputs = inputs_open(controller->loop, inputs);
    if (rules_check_options(options, err) < 0 ||
        scope_open(options, inputs->argo_namespace, &controller->scope, err) < 0 ||
        open_ports(runtime, err) < 0)
        return -1;

    controller->slots =
        slots_open(controller->loop, MAX(options->concurrent_application_updates, 1));
    controller->events = events_open(controller);
    controller->store = (struct store){ .on_change = sets_on_application,
                                        .arg = controller,
                                        .with_reports = options->enable_progressive_syncs };
    kube_guard_writes(controller->kube, may_write, runtime);
    runtime->set_watch = open_watch(controller, "applicationsets", on_set_event);
    runtime->application_watch = open_watch(controller, "applications", on_application_event);
    runtime->survey = survey_open(controller, on_site_read);
    if (options->enable_leader_election)
        controller->lease =
            lease_open(controller->kube, pod_namespace ? pod_namespace : inputs->argo_namespace,
                       LEASE_NAME, on_lease_event, runtime);
    else
        controller->leads = true;
    return 0;
}

static void stop(struct runtime *runtime)
{
    struct controller *controller = &runtime->controller;

    stop_work(runtime);
    survey_close(runtime->survey);
    lease_close(controller->lease);
    webhook_close(runtime->webhook);
    http_server_close(runtime->probes);
    http_server_close(runtime->metrics);
    for (size_t i = 0; i < COUNT(runtime->signals); i++)
        uv_close((uv_handle_t *)&runtime->signals[i], NULL);

    /* Cancelled passes hold inputs until the pool gives them back. */
    do
        uv_run(controller->loop, controller->passes ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    while (controller->passes);
    inputs_close(controller->inputs);
    slots_close(controller->slots);
    scope_close(controller->scope);
    store_free(&controller->store);
    kube_guard_writes(controller->kube, NULL, NULL);
    jq_stop();
}

int controller_run(const struct controller_options *options, const struct inputs_options *inputs,
                   struct err *err)
{
    struct runtime runtime = {
        .controller = { .options = options, .loop = kube_loop(inputs->kube), .kube = inputs->kube },
    };

    size_process(options);
    watch_signals(&runtime);

    int result = start(&runtime, inputs, err);
    if (result == 0)
        uv_run(runtime.controller.loop, UV_RUN_DEFAULT);
    stop(&runtime);
    return runtime.lost_lease ? err_set(err, "the leadership was lost") : result;
}
