/* bounds.h: the limits that several rooms share. */
#pragma once
#include <stddef.h>

/* Of JSON, YAML, generators and template calls. */
#define MAX_NESTING 200

/* Of one HTTP reply, git file, input file or webhook body. */
#define MAX_BODY_BYTES ((size_t)64 << 20)

/* The tree of any one JSON or YAML text, which can take a hundred times the memory of the text. */
#define MAX_TREE_BYTES ((size_t)1024 << 20)
