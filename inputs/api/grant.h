/* grant.h: short-lived credentials, got once for all who need them and kept until they expire.
 * They are never part of an input's request, so a new one keeps caches and ETags. */
#pragma once
#include "inputs/input_kind.h"

struct grant_wait;

/* Exactly one of the two is set, and it is borrowed. Runs once, from the loop, never from inside
 * the call that asked. The wait is freed afterwards. */
typedef void grant_fn(const json_t *credentials, const struct err *failure, void *arg);

/* Accepts NULL, and may be called from any callback but this wait's own. None follows. */
void grant_cancel(struct grant_wait *wait);

/* A server refused these credentials, as given to a grant_fn: the next to ask gets new ones. */
void grant_forget(struct inputs *inputs, const json_t *credentials);
