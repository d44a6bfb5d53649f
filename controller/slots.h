/* slots.h: a bound on requests in flight, shared out in turn. */
#pragma once
#include <stdbool.h>
#include <sys/queue.h>

#include "support/timer.h"

struct slots;

/* Set the first three, and leave the rest zero. */
struct waiter {
    /* Runs from the loop when a slot is free. True takes it, until slots_release(). */
    bool (*fn)(void *arg);
    void *arg;
    bool is_patient;   /* it lets others go first, though some such waiter has a turn every 0.1 s */
    struct line *line; /* that it waits in, or NULL */
    TAILQ_ENTRY(waiter) link;
};

struct slots *slots_open(uv_loop_t *loop, size_t count);
/* Accepts NULL. */
void slots_close(struct slots *slots);
size_t slots_count(const struct slots *slots);

/* Joins the end of the line for one turn, unless it is in line already. */
void slots_ask(struct slots *slots, struct waiter *waiter);
/* A patient waiter joins the others. */
void slots_hurry(struct slots *slots, struct waiter *waiter);
void slots_withdraw(struct waiter *waiter);
void slots_release(struct slots *slots);
