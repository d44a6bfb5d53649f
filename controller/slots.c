#include "controller/slots.h"

#include "support/alloc.h"
#include "support/clock.h"

enum { SLICE_MS = 10 };

struct slots {
    size_t free;
    struct timer *timer;
    TAILQ_HEAD(line, waiter) line;
};

static void wake(struct slots *slots)
{
    if (slots->free && !TAILQ_EMPTY(&slots->line))
        timer_start(slots->timer, 0);
}

/* Waiters who decline, or who are slow to compose their requests, must not hold the loop. */
static void on_turn(void *arg)
{
    struct slots *slots = arg;
    uint64_t deadline = clock_ms() + SLICE_MS;

    for (size_t turns = slots->free; turns && !TAILQ_EMPTY(&slots->line); turns--) {
        struct waiter *waiter = TAILQ_FIRST(&slots->line);

        slots_withdraw(slots, waiter);
        slots->free -= waiter->fn(waiter->arg);
        if (clock_ms() > deadline)
            break;
    }
    wake(slots);
}

struct slots *slots_open(uv_loop_t *loop, size_t count)
{
    struct slots *slots = xcalloc(1, sizeof(*slots));

    slots->free = count;
    slots->timer = timer_open(loop, on_turn, slots);
    TAILQ_INIT(&slots->line);
    return slots;
}

void slots_close(struct slots *slots)
{
    if (slots)
        timer_close(slots->timer);
    free(slots);
}

void slots_ask(struct slots *slots, struct waiter *waiter)
{
    if (!waiter->is_waiting)
        TAILQ_INSERT_TAIL(&slots->line, waiter, link);
    waiter->is_waiting = true;
    wake(slots);
}

void slots_withdraw(struct slots *slots, struct waiter *waiter)
{
    if (waiter->is_waiting)
        TAILQ_REMOVE(&slots->line, waiter, link);
    waiter->is_waiting = false;
}

void slots_release(struct slots *slots)
{
    slots->free++;
    wake(slots);
}
