/* variable_sources.h: where a set's variables come from. */
#pragma once
#include "generators/options.h"
#include "inputs/reading.h"

#define VARIABLES_FROM_ANNOTATION "appsetd/variables-from"
#define VARIABLES_LABEL "appsetd/variables"

/* Whether the set has the annotation, and so wants $NAME replaced. */
bool variables_are_declared(const json_t *set);

/* *out is a new object of names and strings, from the sources that the annotation lists. A set
 * without it gets the allowed environment. */
int variables_gather(const json_t *set, const struct generator_options *options,
                     struct reading *reading, json_t **out, struct err *err);
