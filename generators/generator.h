/* generator.h: what a generator is given, and what it gives. Generators do no I/O of their own. */
#pragma once
#include "generators/options.h"
#include "inputs/reading.h"
#include "template/text.h"

/* One pass over one set's generators. */
struct generation {
    struct arena *arena; /* where rows live */
    struct reading *reading;
    const struct generator_options *options;
    const struct dialect *dialect;
    const char *set_name;
    const char *set_namespace;
    const char *project; /* the literal spec.template.spec.project, with variables resolved */
};

/* Each row is a map[string]any. Rows may share nested maps, so never change those. */
struct rows {
    struct value *items;
    size_t count;
    size_t capacity;
};

/* `spec` is what stands under the generator's key. It may not outlast the call. */
typedef int generate_fn(struct generation *gen, const json_t *spec, struct rows *out,
                        struct err *err);

generate_fn list_generate, clusters_generate, git_generate, scm_provider_generate,
    cluster_decision_generate, pull_request_generate, matrix_generate, merge_generate,
    plugin_generate;

/* Renders the `values` of `spec` against `row`, stores them in it as the mode wants, and appends
 * it. Fails past --max-applications. */
int rows_add_with_values(struct generation *gen, const json_t *spec, struct value row,
                         struct rows *out, struct err *err);

/* Puts a copy of `text` under `key`, which must outlast the row. */
void row_put_text(struct generation *gen, struct value row, const char *key, struct str text);

/* Puts the members of a JSON object in `row`: as they are for goTemplate, else flattened. */
void row_put_json(struct generation *gen, struct value row, const json_t *object);
