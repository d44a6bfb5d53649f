/* init.h: the duties of a container's first process. */
#pragma once
#include "support/err.h"

/* Does nothing unless this is PID 1. Otherwise it forks, and only the child returns: the parent
 * passes signals on, reaps orphans, and exits as the child does. As a process apart it cannot take
 * the exit status of a subprocess from libuv. Call it before any thread starts. */
int init_fork_if_first(struct err *err);
