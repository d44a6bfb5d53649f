#include "support/timer.h"

#include "support/alloc.h"

/* libuv before 1.45 runs a timer of 0 ms that a timer starts without polling in between, so a
 * chain of them would starve all I/O. An idle handle runs once a turn. */
struct timer {
    uv_timer_t later;
    uv_idle_t next_turn;
    int open_handles;
    timer_fn *fn;
    void *arg;
};

static void fire(struct timer *timer)
{
    timer_stop(timer);
    timer->fn(timer->arg);
}

static void on_due(uv_timer_t *handle)
{
    fire(handle->data);
}

static void on_turn(uv_idle_t *handle)
{
    fire(handle->data);
}

static void on_closed(uv_handle_t *handle)
{
    struct timer *timer = handle->data;

    if (--timer->open_handles == 0)
        free(timer);
}

struct timer *timer_open(uv_loop_t *loop, timer_fn *fn, void *arg)
{
    struct timer *timer = xmalloc(sizeof(*timer));

    *timer = (struct timer){ .open_handles = 2, .fn = fn, .arg = arg };
    uv_timer_init(loop, &timer->later);
    uv_idle_init(loop, &timer->next_turn);
    timer->later.data = timer;
    timer->next_turn.data = timer;
    return timer;
}

void timer_close(struct timer *timer)
{
    if (!timer)
        return;
    uv_close((uv_handle_t *)&timer->later, on_closed);
    uv_close((uv_handle_t *)&timer->next_turn, on_closed);
}

void timer_start(struct timer *timer, uint64_t delay_ms)
{
    timer_stop(timer);
    if (delay_ms == 0) {
        uv_idle_start(&timer->next_turn, on_turn);
        return;
    }
    uv_update_time(timer->later.loop);
    uv_timer_start(&timer->later, on_due, delay_ms, 0);
}

void timer_start_within(struct timer *timer, uint64_t delay_ms)
{
    if (uv_is_active((uv_handle_t *)&timer->next_turn))
        return;
    if (!uv_is_active((uv_handle_t *)&timer->later) ||
        uv_timer_get_due_in(&timer->later) > delay_ms)
        timer_start(timer, delay_ms);
}

void timer_stop(struct timer *timer)
{
    uv_timer_stop(&timer->later);
    uv_idle_stop(&timer->next_turn);
}
