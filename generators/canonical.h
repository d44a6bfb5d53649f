/* canonical.h: a set's generators as Go would have decoded them. */
#pragma once
#include "support/json.h"
#include "support/warnings.h"

/* Spells field names as the field table does, checks types, and drops nulls, templates and, with a
 * warning, unknown fields. The API server does none of this inside a nested matrix or merge, and
 * files have not been through it at all. *out is a new reference. */
int generators_make_canonical(const json_t *generators, struct warnings *warnings, json_t **out,
                              struct err *err);
