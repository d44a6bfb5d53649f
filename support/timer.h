/* timer.h: a one-shot timer that can be destroyed at once, unlike a bare libuv handle. */
#pragma once
#include <uv.h>

struct timer;
typedef void timer_fn(void *arg);

struct timer *timer_open(uv_loop_t *loop, timer_fn *fn, void *arg);
/* Accepts NULL, and may be called from `fn`. */
void timer_close(struct timer *timer);

/* Replaces any earlier start. With 0, `fn` runs on the loop's next turn. */
void timer_start(struct timer *timer, uint64_t delay_ms);
/* As timer_start(), unless the timer is already due sooner. */
void timer_start_within(struct timer *timer, uint64_t delay_ms);
void timer_stop(struct timer *timer);
