/* duration.h: spans of time as Go writes them: "90s", "1h30m", "-1.5us". */
#pragma once
#include "support/str.h"

/* As time.ParseDuration. False if `text` is malformed or does not fit. */
bool duration_parse(struct str text, int64_t *nanoseconds);
