/* ignore.h: a set's ignoreApplicationDifferences. */
#pragma once
#include "support/json.h"

/* Changes `desired` so that, wherever a rule for the Application `name` points, it holds what
 * `live` does. So an ignored value is neither written nor erased, even in a list that is replaced.
 */
int ignore_differences(const json_t *rules, const char *name, const json_t *live, json_t *desired,
                       struct err *err);
