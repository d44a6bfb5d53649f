/* patches.h: a set's `spec.patches`, compiled once and applied to each row's Application. */
#pragma once
#include "template/application/fields.h"
#include "template/text.h"

struct patches;

/* `type` is the Application's. *out is NULL if there are no patches; it lives in `arena`, and
 * borrows `dialect` and `type`. */
int patches_compile(struct arena *arena, const struct dialect *dialect,
                    const struct field_type *type, const json_t *list, const struct patches **out,
                    struct err *err);
/* A union of enum tmpl_trait. Accepts NULL. */
unsigned patches_traits(const struct patches *patches);

/* *out is a new reference that shares what did not change. Its types are right, but it still has
 * its empty fields. */
int patches_apply(const struct patches *patches, struct tmpl_run *run, struct value row,
                  const json_t *app, json_t **out, struct err *err);
