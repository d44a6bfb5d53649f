/* operation.h: the operations of a JSON Patch (RFC 6902), on a document with a field table. */
#pragma once
#include "template/patch/document.h"

struct operation {
    const struct operation_kind *kind;
    struct str path;
    struct str from;
    const json_t *value;
};

struct operation_kind {
    const char *name;
    bool has_value;
    bool has_from;
    int (*apply)(const struct operation *operation, struct document *document, struct err *err);
};

/* Fails if RFC 6902 has no operation of this name. */
int operation_kind_find(struct str name, const struct operation_kind **out, struct err *err);

/* The type of what `pointer` names in a document of `type`, or NULL if that is not known. */
const struct field_type *operation_type_at(const struct field_type *type, struct str pointer);

/* Unlike RFC 6902, it finds fields in any letter case, reads a string as the type that its place
 * wants, and lets `add` make missing parents. */
int operation_apply(const struct operation *operation, struct document *document, struct err *err);
