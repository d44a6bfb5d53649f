/* teardown.h: the controller's part in deleting a set. The garbage collector does the rest. */
#pragma once
#include "controller/set.h"

void teardown_advance(struct set *set);
