/* fields.h: the fields of an ApplicationSet: Argo CD v3.5.1's and our additions. The CRDs and the
 * JSON Schema are generated from them (./dev manifests), and lint checks sets against them. */
#pragma once
#include "template/application/fields.h"

/* A whole set. Its `metadata` is raw. */
extern const struct field_type applicationset_type;

/* One entry of `generators`. It is recursive: matrix and merge hold a list of it. */
extern const struct field_type generator_type;

/* The members of that entry which scm/fields.c describes. */
extern const struct field_type scm_provider_type, pull_request_type;

/* Rows that several generators have. */
#define TEMPLATE_FIELD                                                                             \
    {                                                                                              \
        "template", &application_template_type, 0, "Overrides the set's template for these rows."  \
    }
#define VALUES_FIELD                                                                               \
    {                                                                                              \
        "values", &string_map_type, 0, "Templated parameters that each row gets under `values`."   \
    }
#define REQUEUE_FIELD                                                                              \
    {                                                                                              \
        "requeueAfterSeconds", &integer_type, FIELD_POINTER, "Seconds between polls; 0 is never."  \
    }
