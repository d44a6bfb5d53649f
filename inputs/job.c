#include "inputs/job.h"

#include <stdarg.h>

#include "support/map.h"
#include "support/pool.h"
#include "support/timer.h"

/* How often to repeat a claim, as another process may hold what it needs. */
#define CLAIM_RETRY_MS 100

struct limits {
    size_t total;
    size_t per_server; /* fewer, so that a server that hangs leaves room for the others */
};

static const struct limits usual_limits = { 12, 8 };
/* For a set that has no job running. */
static const struct limits first_job_limits = { JOB_MAX_RUNNING, 16 };

TAILQ_HEAD(job_list, job);

struct job_queue {
    struct job_list waiting; /* oldest first */
    struct job_list running;
    struct map mergeable; /* jobs by merge_key */
    struct timer *timer;
};

/* Work on the pool. It holds its own references, as it can outlive its job. */
struct computation {
    struct job *job;     /* NULL once cancelled */
    struct input *input; /* gets the result; NULL if `next` does */
    void (*next)(struct job *job);
    struct pool_job *pool_job;

    job_work_fn *work;
    json_t *state;
    json_t *request;
    bool cancelled;
    json_t *result;
    struct err err;
};

static void stop_merging(struct job *job)
{
    if (map_get(&job->queue->mergeable, digest_str(&job->merge_key)) == job)
        map_remove(&job->queue->mergeable, digest_str(&job->merge_key));
}

static void cancel_computation(struct computation **slot)
{
    struct computation *computation = STEAL(*slot);

    if (!computation)
        return;
    computation->job = NULL;
    pool_cancel(computation->pool_job);
}

void job_wake_queue(struct job *job)
{
    if (!TAILQ_EMPTY(&job->queue->waiting))
        timer_start(job->queue->timer, 0);
}

static void free_job(struct job *job)
{
    struct job_list *list = job->running ? &job->queue->running : &job->queue->waiting;

    TAILQ_REMOVE(list, job, link);
    stop_merging(job);
    job_wake_queue(job);
    http_cancel(job->call);
    for (size_t i = 0; i < JOB_MAX_COMPUTATIONS; i++)
        cancel_computation(&job->computations[i]);
    if (job->type->release)
        job->type->release(job);
    json_decref(job->request);
    json_decref(job->state);
    free(job->waiters.items);
    free(job);
}

/* ---- Results ---- */

static void finish_input(struct input *input, json_t *result, const struct err *err)
{
    input_set_state(input, NULL);
    if (result)
        input_deliver(input, result);
    else
        input_fail(input, err, 0);
}

void job_deliver(struct job *job, json_t *result)
{
    for (size_t i = 0; i < job->waiters.count; i++)
        finish_input(job->waiters.items[i], json_incref(result), NULL);
    json_decref(result);
    free_job(job);
}

void job_deliver_each(struct job *job,
                      json_t *(*make)(struct job *job, const json_t *request, struct err *err))
{
    struct err err = { 0 };

    for (size_t i = 0; i < job->waiters.count; i++) {
        struct input *input = job->waiters.items[i];

        finish_input(input, make(job, input_request(input), &err), &err);
    }
    free_job(job);
}

void job_fail(struct job *job, const char *format, ...)
{
    autobuf text = { 0 };
    struct err err;
    va_list args;

    va_start(args, format);
    buf_vformat(&text, format, args);
    va_end(args);
    err_write(&err, "%s", buf_text(&text));
    for (size_t i = 0; i < job->waiters.count; i++)
        finish_input(job->waiters.items[i], NULL, &err);
    free_job(job);
}

/* ---- Steps ---- */

static void on_reply(const struct http_reply *reply, void *arg)
{
    struct job *job = arg;

    job->call = NULL;
    job->on_reply(job, reply);
}

void job_send(struct job *job, const struct http_request *request,
              void (*next)(struct job *job, const struct http_reply *reply))
{
    job->on_reply = next;
    job->call = http_send(inputs_http(job->inputs), request, on_reply, job);
}

static void compute(void *arg)
{
    struct computation *computation = arg;

    json_decref(computation->result);
    computation->result = computation->work(computation->state, computation->request,
                                            &computation->cancelled, &computation->err);
}

static void on_computed(void *arg)
{
    autofree struct computation *computation = arg;
    json_auto_t *result = computation->result;
    struct job *job = computation->job;

    json_decref(computation->state);
    json_decref(computation->request);
    if (!job)
        return;
    for (size_t i = 0; i < JOB_MAX_COMPUTATIONS; i++)
        if (job->computations[i] == computation)
            job->computations[i] = NULL;

    if (computation->input) {
        finish_input(computation->input, STEAL(result), &computation->err);
        job_compute_each(job, computation->work);
    } else if (result) {
        json_decref(job->state);
        job->state = STEAL(result);
        computation->next(job);
    } else {
        job_fail(job, "%s", computation->err.text);
    }
}

static struct computation *start_computation(struct job *job, job_work_fn *work,
                                             struct input *input)
{
    struct computation *computation = xcalloc(1, sizeof(*computation));

    computation->job = job;
    computation->input = input;
    computation->work = work;
    computation->state = json_share(job->state);
    computation->request = json_share(input ? input_request(input) : job->request);
    computation->pool_job = pool_submit(inputs_loop(job->inputs), compute, on_computed, computation,
                                        &computation->cancelled);
    return computation;
}

void job_compute(struct job *job, job_work_fn *work, void (*next)(struct job *job))
{
    job->computations[0] = start_computation(job, work, NULL);
    job->computations[0]->next = next;
}

/* A few at a time, so that a matrix with thousands of searches does not fill the pool's queue. */
void job_compute_each(struct job *job, job_work_fn *work)
{
    bool is_busy = false;

    stop_merging(job);
    for (size_t i = 0; i < JOB_MAX_COMPUTATIONS; i++) {
        if (!job->computations[i] && job->waiters.count > 0)
            job->computations[i] =
                start_computation(job, work, job->waiters.items[--job->waiters.count]);
        is_busy |= job->computations[i] != NULL;
    }
    if (!is_busy)
        free_job(job);
}

/* ---- The queue ---- */

static bool has_room_for(const struct job *job, bool only_if_first)
{
    const struct limits *limits = job->has_hung ? &usual_limits : &first_job_limits;
    const struct job *other;
    size_t on_its_server = 0;
    size_t total = 0;

    TAILQ_FOREACH(other, &job->queue->running, link)
    {
        if (other->requester == job->requester && only_if_first)
            return false;
        if (other->requester == job->requester)
            limits = &usual_limits;
        on_its_server += digest_equal(other->server, job->server);
        total++;
    }
    return total < limits->total && on_its_server < limits->per_server;
}

static void try_to_start(struct job *job)
{
    struct job_queue *queue = job->queue;
    struct err err;
    int claimed = job->type->claim ? job->type->claim(job, &err) : 1;

    if (claimed < 0) {
        job_fail(job, "%s", err.text);
    } else if (claimed == 0) {
        timer_start_within(queue->timer, CLAIM_RETRY_MS);
    } else {
        TAILQ_REMOVE(&queue->waiting, job, link);
        TAILQ_INSERT_TAIL(&queue->running, job, link);
        job->running = true;
        if (!job->type->merges_while_running)
            stop_merging(job);
        job->type->start(job);
    }
}

static void start_jobs(struct job_queue *queue, bool only_first_jobs)
{
    for (struct job *job = TAILQ_FIRST(&queue->waiting), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (has_room_for(job, only_first_jobs))
            try_to_start(job);
    }
}

static void dispatch(void *queue)
{
    start_jobs(queue, true);
    start_jobs(queue, false);
}

static void *open_queue(struct inputs *inputs)
{
    struct job_queue *queue = xcalloc(1, sizeof(*queue));

    TAILQ_INIT(&queue->waiting);
    TAILQ_INIT(&queue->running);
    queue->timer = timer_open(inputs_loop(inputs), dispatch, queue);
    return queue;
}

static void close_queue(void *service)
{
    struct job_queue *queue = service;

    timer_close(queue->timer);
    map_free(&queue->mergeable);
    free(queue);
}

struct job *job_submit(struct input *input, const struct job_type *type, struct str server,
                       const json_t *merge_key)
{
    static const struct inputs_service service = { open_queue, close_queue };
    struct job_queue *queue = inputs_service(input_owner(input), &service);
    struct digest key = digest_of_json(merge_key);
    struct job *job = merge_key ? map_get(&queue->mergeable, digest_str(&key)) : NULL;

    if (!job) {
        job = xcalloc(1, type->size);
        job->inputs = input_owner(input);
        job->request = json_share(input_request(input));
        job->state = json_object();
        job->type = type;
        job->queue = queue;
        job->requester = input_requester(input);
        job->has_hung = input_has_hung(input);
        job->server = digest_of(server);
        job->merge_key = key;
        TAILQ_INSERT_TAIL(&queue->waiting, job, link);
        if (merge_key)
            map_put(&queue->mergeable, digest_str(&job->merge_key), job);
    }
    VECTOR_PUSH(&job->waiters, input);
    input_set_state(input, job);
    /* Start in the loop's next turn, so that the pass's other requests can merge with this job. */
    job_wake_queue(job);
    return job;
}

void job_release(struct input *input)
{
    struct job *job = input_state(input);
    size_t at = 0;

    if (!job)
        return;
    for (size_t i = 0; i < JOB_MAX_COMPUTATIONS; i++) {
        struct computation *computation = job->computations[i];

        if (computation && computation->input == input) {
            cancel_computation(&job->computations[i]);
            job_compute_each(job, computation->work);
            return;
        }
    }
    while (job->waiters.items[at] != input)
        at++;
    job->waiters.items[at] = job->waiters.items[--job->waiters.count];

    bool serves_others = job->waiters.count > 0;
    for (size_t i = 0; i < JOB_MAX_COMPUTATIONS; i++)
        serves_others |= job->computations[i] && job->computations[i]->input;
    if (!serves_others)
        free_job(job);
}
