/* diff_inputs.h: the sets that a diff plans for. */
#pragma once
#include "cli/diff/diff_result.h"
#include "cli/documents.h"
#include "controller/cache/appset.h"

/* One set as the controller would see it. */
struct diff_input {
    const json_t *set; /* with a valid name and namespace */
    struct set_diff *set_diff;
    const struct document_file *file;  /* NULL for a set from the cluster */
    const json_t *earlier_strategy;    /* spec.strategy in the cluster or the base; or NULL */
    const json_t *earlier_annotations; /* the same for metadata.annotations */

    const struct cached_appset *stored; /* the set in the cluster, or NULL */
};

/* Zero is empty. */
struct diff_inputs {
    struct diff_input *items;
    size_t count;
    size_t capacity;
};

void diff_inputs_free(struct diff_inputs *inputs);

/* The set's "namespace/name". */
struct str diff_input_key(struct arena *arena, const struct document *document);

/* Adds each set of `documents` to the result, and to the inputs unless Kubernetes would refuse its
 * metadata. Of several with one name the last counts, as with `kubectl apply`. */
void diff_inputs_add_documents(struct diff_inputs *inputs, const struct documents *documents,
                               struct diff_result *result);
