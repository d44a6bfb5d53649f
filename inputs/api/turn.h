/* turn.h: lets only a few requests run at once on each server, in the order that they came. */
#pragma once
#include "inputs/input_kind.h"

struct turn;

/* `on_turn` runs from the loop, never from inside this call. */
struct turn *turn_take(struct inputs *inputs, const char *origin, void (*on_turn)(void *arg),
                       void *arg);
/* Ends a turn, or leaves the queue. Accepts NULL, and may be called from `on_turn`. */
void turn_end(struct turn *turn);
