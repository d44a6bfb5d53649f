/* pace.h: how many of one batch's requests may be in flight.
 *
 * A server that is the limit answers no more of them for being sent more, and every other client
 * waits in the queue that they form. So while replies are slow, a batch sends as few as half. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct pace {
    size_t allowed;
    size_t most;
    uint64_t quickest_ms;
};

struct pace pace_start(size_t most);
void pace_note_reply(struct pace *pace, uint64_t took_ms);
