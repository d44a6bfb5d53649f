/* probes.h: the routes of the probe and metrics ports. Both take the controller as `arg`. */
#pragma once
#include "support/http_server.h"

http_handler_fn probes_answer, metrics_answer;
