#include "controller/slots.h"

#include "support/alloc.h"
#include "support/clock.h"

enum { SLICE_MS = 10, PATIENCE_MS = 100 };

TAILQ_HEAD(line, waiter);

struct slots {
    size_t count;
    size_t free;
    struct timer *timer;
    struct line line;
    struct line patient_line;
    uint64_t patient_served_at;
};

/* NULL if nobody waits. */
static struct waiter *next_waiter(const struct slots *slots)
{
    struct waiter *first = TAILQ_FIRST(&slots->line);
    struct waiter *patient = TAILQ_FIRST(&slots->patient_line);

    return patient && (!first || clock_ms() - slots->patient_served_at >= PATIENCE_MS) ? patient
                                                                                       : first;
}

static void wake(struct slots *slots)
{
    if (slots->free && next_waiter(slots))
        timer_start(slots->timer, 0);
}

/* Waiters who decline, or who are slow to compose their requests, must not hold the loop. */
static void on_turn(void *arg)
{
    struct slots *slots = arg;
    uint64_t deadline = clock_ms() + SLICE_MS;
    struct waiter *waiter;

    for (size_t turns = slots->free; turns && (waiter = next_waiter(slots)) != NULL; turns--) {
        bool was_patient = waiter->line == &slots->patient_line;

        slots_withdraw(waiter);
        if (waiter->fn(waiter->arg)) {
            slots->free--;
            if (was_patient)
                slots->patient_served_at = clock_ms();
        }
        if (clock_ms() > deadline)
            break;
    }
    wake(slots);
}

struct slots *slots_open(uv_loop_t *loop, size_t count)
{
    struct slots *slots = xcalloc(1, sizeof(*slots));

    slots->count = count;
    slots->free = count;
    slots->timer = timer_open(loop, on_turn, slots);
    TAILQ_INIT(&slots->line);
    TAILQ_INIT(&slots->patient_line);
    return slots;
}

void slots_close(struct slots *slots)
{
    if (slots)
        timer_close(slots->timer);
    free(slots);
}

size_t slots_count(const struct slots *slots)
{
    return slots->count;
}

static void join(struct line *line, struct waiter *waiter)
{
    slots_withdraw(waiter);
    TAILQ_INSERT_TAIL(line, waiter, link);
    waiter->line = line;
}

void slots_ask(struct slots *slots, struct waiter *waiter)
{
    if (!waiter->line)
        join(waiter->is_patient ? &slots->patient_line : &slots->line, waiter);
    wake(slots);
}

void slots_hurry(struct slots *slots, struct waiter *waiter)
{
    if (waiter->line == &slots->patient_line)
        join(&slots->line, waiter);
}

void slots_withdraw(struct waiter *waiter)
{
    if (waiter->line)
        TAILQ_REMOVE(waiter->line, waiter, link);
    waiter->line = NULL;
}

void slots_release(struct slots *slots)
{
    slots->free++;
    wake(slots);
}
