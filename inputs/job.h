/* job.h: the queue for fetches that take several steps: git's commands, a registry's requests, and
 * calls of the repo-server. It bounds how many run at once, and keeps room for sets that have none
 * running, so that one set's hanging fetches delay no other set.
 *
 * Everything but a job_work_fn runs on the loop's thread. Each step of a job ends by starting the
 * next, by delivering or by failing. The job may be freed by any of these calls. */
#pragma once
#include <sys/queue.h>

#include "inputs/input_kind.h"
#include "support/digest.h"
#include "support/http.h"
#include "support/json.h"

#define JOB_MAX_RUNNING 24
#define JOB_MAX_COMPUTATIONS 2

struct job;

struct job_type {
    size_t size; /* of a zeroed struct whose first member is the struct job */
    /* Takes what the job needs besides its turn: 1 if it did, 0 to wait. May be NULL. */
    int (*claim)(struct job *job, struct err *err);
    void (*start)(struct job *job);
    /* Frees the type's own members, whether or not the job has started. May be NULL. */
    void (*release)(struct job *job);
    bool merges_while_running; /* its steps do not depend on which inputs wait for it */
};

struct job {
    struct inputs *inputs;
    json_t *request; /* of the first input */
    json_t *state;   /* an object for the steps' own use */
    struct {
        struct input **items;
        size_t count;
        size_t capacity;
    } waiters;

    /* Private to job.c. */
    const struct job_type *type;
    struct job_queue *queue;
    TAILQ_ENTRY(job) link;
    const void *requester;
    struct digest server;
    struct digest merge_key;
    bool running;
    bool has_hung; /* its first input has, so it gets none of the room that is kept */
    struct http_call *call;
    void (*on_reply)(struct job *job, const struct http_reply *reply);
    struct computation *computations[JOB_MAX_COMPUTATIONS];
};

/* For an input kind's `fetch`. Inputs with equal `merge_key`s share a job if it has not started;
 * NULL shares none. `server` names the host that the job will keep busy. No step runs before this
 * returns. */
struct job *job_submit(struct input *input, const struct job_type *type, struct str server,
                       const json_t *merge_key);
/* An input kind's `release`. A job that no input waits for is cancelled. */
void job_release(struct input *input);
/* Says that what a waiting job's claim() lacked may be free now. */
void job_wake_queue(struct job *job);

/* Steals `result`, and gives it to every input. */
void job_deliver(struct job *job, json_t *result);
/* `make` gives each input a new result of its own, or NULL and a failure. */
void job_deliver_each(struct job *job,
                      json_t *(*make)(struct job *job, const json_t *request, struct err *err));
PRINTF(2, 3) void job_fail(struct job *job, const char *format, ...);

/* Copies `request`. `next` runs for a failure too. */
void job_send(struct job *job, const struct http_request *request,
              void (*next)(struct job *job, const struct http_reply *reply));

/* Runs on the pool, and gives a new result, or NULL and a failure. It should give up soon after
 * `*cancelled` is set. */
typedef json_t *job_work_fn(const json_t *state, const json_t *request, const bool *cancelled,
                            struct err *err);
/* Replaces the job's state with the result of `work`, then goes on with `next`. */
void job_compute(struct job *job, job_work_fn *work, void (*next)(struct job *job));
/* Delivers to each input the result of `work` for its request. */
void job_compute_each(struct job *job, job_work_fn *work);
