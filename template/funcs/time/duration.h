/* duration.h: Go's time.Duration, a count of nanoseconds. */
#pragma once
#include "template/go/func.h"

#define NANOSECONDS INT64_C(1000000000)

extern const struct value_class duration_class;

/* "1h30m0s". */
void duration_write(struct buf *out, int64_t duration);

/* The nearest duration to a number that may not fit. */
int64_t duration_clamp(__int128 nanoseconds);
/* To a multiple of `unit`, with halves away from zero. */
int64_t duration_round(int64_t duration, int64_t unit);
