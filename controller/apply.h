/* apply.h: makes a set's plan, and starts on it. */
#pragma once
#include "controller/set.h"

/* For a set with an outcome, and with no batch or request. Clears `needs_plan` unless it must be
 * called again, and then has the set woken. */
void apply_advance(struct set *set);
