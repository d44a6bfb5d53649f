/* document.h: one row's Application while `spec.patches` change it. */
#pragma once
#include "support/warnings.h"
#include "template/application/fields.h"

struct document {
    const struct field_type *type; /* `json` spells its fields as this does */
    json_t *json;              /* owned; a patch replaces it, and never changes what it shares */
    size_t copied;             /* bytes that operations have copied or moved */
    size_t bytes_read;         /* as in struct shaping */
    struct warnings *warnings; /* may be NULL */
};
