/* interpolation.h: a later child of a matrix, rendered with a row of the children before it. */
#pragma once
#include "generators/generator.h"

struct interpolation;

/* Whether rows can make a difference to the child with this spec. */
bool interpolation_is_needed(const json_t *json);

/* *out lives in `arena`, and borrows `spec`. */
int interpolation_compile(struct generation *gen, struct arena *arena, const json_t *spec,
                          const struct interpolation **out, struct err *err);

/* *out is a new reference to the child's spec for this row. An entry of `values`, at any depth,
 * that names a parameter which the row lacks stays as it is, for the child's own rows to fill. */
int interpolation_render(struct generation *gen, const struct interpolation *interpolation,
                         struct value row, json_t **out, struct err *err);
