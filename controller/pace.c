#include "controller/pace.h"

#include "support/alloc.h"

/* A reply is slow if it takes over this many times as long as the quickest. */
enum { SLOW_FACTOR = 3 };

struct pace pace_start(size_t most)
{
    return (struct pace){ .allowed = most, .most = most, .quickest_ms = UINT64_MAX };
}

void pace_note_reply(struct pace *pace, uint64_t took_ms)
{
    pace->quickest_ms = MIN(pace->quickest_ms, MAX(took_ms, 1));
    if (took_ms > SLOW_FACTOR * pace->quickest_ms)
        pace->allowed = MAX(pace->allowed - 1, (pace->most + 1) / 2);
    else
        pace->allowed = MIN(pace->allowed + 1, pace->most);
}
