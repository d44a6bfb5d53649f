/* merge.h: a JSON merge patch that merges named lists item by item. */
#pragma once
#include "template/application/fields.h"

/* The fields of `base` must be spelled as in `type`. *out is a new reference that shares what did
 * not change. An error starts with its path in the patch, after `root`. */
int merge_apply(const struct field_type *type, const json_t *base, const json_t *patch,
                const char *root, json_t **out, struct err *err);
