/* reconcile.h: takes a set's next step. It may be called at any time, and never waits. */
#pragma once
#include "controller/set.h"

void reconcile(struct set *set);
