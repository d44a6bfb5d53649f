/* template_patch.h: `templatePatch`, which is a Kubernetes strategic merge patch. */
#pragma once
#include "template/application/fields.h"

/* Reads the rendered `text`, checks it against `type` and merges it into `app`. *out is a new
 * reference that shares what did not change, and is not shaped. */
int template_patch_apply(const struct field_type *type, const json_t *app, struct str text,
                         json_t **out, struct err *err);
