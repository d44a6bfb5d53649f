/* scalars.h: lists of plain values, combined and ordered as a strategic merge patch does it.
 * NULL is an empty list, and each list that is returned is a new reference. */
#pragma once
#include "support/json.h"

/* Whether `json` is a list with no list or object in it. */
bool scalars_only(const json_t *json);
/* Whether all items of `list` appear in `order`, in the same sequence. */
bool scalars_follow(const json_t *list, const json_t *order);

json_t *scalars_without(const json_t *list, const json_t *unwanted);
/* Each item of either list once, reordered by `patch`. */
json_t *scalars_union(const json_t *base, const json_t *patch);
/* The items that `order` names take its order. One that it does not name goes before the next of
 * those only if it stood before that one in `base`. */
json_t *scalars_reorder(const json_t *list, const json_t *order, const json_t *base);
