/* random.h: random bytes fit for secrets. */
#pragma once
#include <stddef.h>

/* Like allocation, it aborts rather than fail. */
void random_fill(void *bytes, size_t count);
