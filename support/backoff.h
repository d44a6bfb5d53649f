/* backoff.h: the pause before something is tried again. */
#pragma once
#include <stdint.h>

/* `first_ms`, doubled for each of the `earlier` pauses, and at most `longest_ms`. */
static inline uint64_t backoff_ms(unsigned earlier, uint64_t first_ms, uint64_t longest_ms)
{
    return earlier < 64 && first_ms <= longest_ms >> earlier ? first_ms << earlier : longest_ms;
}
