/* controller.h: the controller as a whole. */
#pragma once
#include "controller/options.h"
#include "inputs/inputs.h"
#include "support/err.h"

/* Runs the loop of `inputs->kube` until SIGTERM or SIGINT. Fails if the options are wrong, a port
 * is taken, or the leadership is lost. */
int controller_run(const struct controller_options *options, const struct inputs_options *inputs,
                   struct err *err);
