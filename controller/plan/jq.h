/* jq.h: jq path expressions, run in a child process.
 *
 * libjq can be neither interrupted nor held to a memory limit, and it can read the environment. So
 * it runs in a copy of this program that has no environment and is killed if it takes too long. */
#pragma once
#include "support/json.h"

/* The first argument that makes main() call jq_serve(). */
#define JQ_WORKER_ARGUMENT "--jq-worker"

/* For one expression on one input. */
enum { JQ_CPU_SECONDS = 1, JQ_MEMORY_MIB = 256 };

/* The loop waits for the child, so one set's expressions may use only so much of its time. Past
 * that they fail for some minutes. Zero is a new account. */
struct jq_account {
    int64_t debt_us;
    uint64_t credited_at;
    uint64_t barred_until;
};

/* Adds the time that one more Application may take. */
void jq_credit(struct jq_account *account);

/* *out is a new array of the paths that `expression` selects; none if it fails on this input.
 * An expression that does not compile is an error, and so is a barred account. Blocks for at most
 * a second of the child's work. For the loop's thread only. */
int jq_find_paths(struct jq_account *account, struct str expression, const json_t *input,
                  json_t **out, struct err *err);

/* Ends the child, if there is one. */
void jq_stop(void);

/* The child: answers on standard input until that ends. Returns the exit status. */
int jq_serve(void);
