/* convert.h: Sprig's lenient conversions. What cannot be read as a number is 0. */
#pragma once
#include "template/go/value.h"

int64_t convert_to_int(struct value value);
double convert_to_float(struct value value);

/* These two walk the value. A string is borrowed. */
struct str convert_to_string(struct arena *arena, struct value value);
/* A []string: `value` itself if it is one; else its items but for nils, or it alone. */
struct value convert_to_strings(struct arena *arena, struct value value);
