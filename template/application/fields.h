/* fields.h: tables that describe Argo CD's Go types. Shaping, patches, lint and the CRDs all read
 * them. */
#pragma once
#include "support/json.h"

enum field_kind {
    FIELD_STRING,
    FIELD_BOOLEAN,
    FIELD_INTEGER,
    FIELD_INT_OR_STRING,
    FIELD_RAW,    /* any JSON, kept as it is */
    FIELD_OBJECT, /* fixed fields: a Go struct */
    FIELD_MAP,    /* free keys */
    FIELD_LIST,
};

/* What names an item when `spec.patches` merges a list. */
enum merge_key {
    MERGE_KEY_NONE, /* the list is replaced */
    MERGE_KEY_NAME,
    MERGE_KEY_IMAGE,  /* a Kustomize image's name */
    MERGE_KEY_OPTION, /* the text before = */
    MERGE_KEY_SOURCE, /* name, else ref, else repoURL with chart or path */
};

struct field_type {
    enum field_kind kind;
    const struct field *fields;    /* of an object; the last row has no name */
    const struct field_type *item; /* of a list or map */
    enum merge_key merge_key;
};

/* With no flag, a field is optional and is left out when it is "", false, 0 or empty. */
enum field_flag {
    FIELD_POINTER = 1,       /* kept whenever it is present, even if empty */
    FIELD_ALWAYS = 2,        /* written even when absent, as its zero value */
    FIELD_REQUIRED = 4,      /* the CRD demands it */
    FIELD_NULL_IS_EMPTY = 8, /* null gives its zero value instead of unsetting it */
};

struct field {
    const char *name;
    const struct field_type *type;
    unsigned flags;
    const char *description;
};

/* For the `type` of a table's row. */
#define OBJECT_OF(table) (&(const struct field_type){ .kind = FIELD_OBJECT, .fields = (table) })
#define MAP_OF(type) (&(const struct field_type){ .kind = FIELD_MAP, .item = (type) })
#define LIST_OF(type) KEYED_LIST_OF(type, MERGE_KEY_NONE)
#define KEYED_LIST_OF(type, key)                                                                   \
    (&(const struct field_type){ .kind = FIELD_LIST, .item = (type), .merge_key = (key) })

extern const struct field_type string_type, boolean_type, integer_type, int_or_string_type,
    raw_type, string_list_type, string_map_type;

/* An Application without its status, its spec alone, and a set's or generator's `template`. */
extern const struct field_type application_type, application_spec_type, application_template_type;

/* The field of an object type with this name in any letter case, as Go finds it, or NULL. */
const struct field *field_find(const struct field_type *object, struct str name);
/* The table's spelling of `key` if it names a field of `type`, else `key`. Accepts a NULL type. */
const char *field_canonical_name(const struct field_type *type, const char *key);
/* Whether `type` has fixed fields and `key` is none of them. Accepts a NULL type. */
bool field_is_unknown(const struct field_type *type, struct str key);
/* The name of the field that an unknown `name` most likely meant, or NULL. */
const char *field_suggest(const struct field_type *object, struct str name);
/* The type of what stands under `key` of an object or map, or NULL if it is unknown.
 * Accepts NULL. */
const struct field_type *field_member_type(const struct field_type *type, struct str key);
/* The same for the items of a list. */
const struct field_type *field_item_type(const struct field_type *type);
/* "a string", "a list" and so on, for messages. */
const char *field_kind_name(enum field_kind kind);
