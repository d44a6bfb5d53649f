/* merges.h: merge generators whose children do not meet. */
#pragma once
#include "cli/lint/review.h"

/* `outlines` holds that of each child. A merge that a matrix renders is not run. */
void merges_check(struct review *review, struct spot spec, const json_t *outlines,
                  bool is_rendered);
