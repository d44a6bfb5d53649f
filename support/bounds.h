/* bounds.h: the limits that several rooms share. */
#pragma once
#include <stddef.h>

/* Of JSON, YAML, generators and template calls. */
#define MAX_NESTING 200

/* Of one HTTP reply, git file, input file or webhook body. */
#define MAX_BODY_BYTES ((size_t)64 << 20)
