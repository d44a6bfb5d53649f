/* random.h: random numbers fit for secrets. Like allocation, they abort rather than fail. */
#pragma once
#include <stddef.h>
#include <stdint.h>

void random_fill(void *bytes, size_t count);
/* `bound` must not be 0. */
uint64_t random_below(uint64_t bound);
