#include "cli/lint/trial.h"

#include "generators/entry.h"
#include "inputs/objects.h"
#include "support/scan.h"

static bool has_clusters(const struct linter *linter)
{
    const struct document_list *others = &linter->documents->others;

    for (size_t i = 0; i < others->count; i++) {
        const json_t *metadata = json_at(others->items[i].object, "metadata");

        if (strcmp(json_text_at(metadata, "labels", SECRET_TYPE_LABEL), "cluster") == 0 &&
            strcmp(json_text_at(metadata, "namespace"), linter->settings->kube.namespace) == 0)
            return true;
    }
    return false;
}

/* With no Secrets, `clusters` would run, but give rows that say nothing of the user's clusters. */
static bool is_supplied(const struct linter *linter, const json_t *item)
{
    if (json_object_size(item) == 0)
        return false;
    for (const struct generator_kind *kind = generator_kinds; kind->name; kind++) {
        const json_t *children = json_at(item, kind->name, "generators");

        if (!json_at(item, kind->name) || kind->generate == list_generate)
            continue;
        for (size_t i = 0; i < json_array_size(children); i++) {
            if (!is_supplied(linter, json_array_get(children, i)))
                return false;
        }
        if (!kind->has_children && !(kind->generate == clusters_generate && has_clusters(linter)) &&
            !(kind->generate == git_generate && linter->settings->inputs.local_repos))
            return false;
    }
    return true;
}

void trial_readdress(struct err *err)
{
    struct err whole = *err;
    struct str rest = str_of(whole.text);

    if (scan_prefix(&rest, "generators[0].") || scan_prefix(&rest, "generators[0]: "))
        err_write(err, "%s", rest.ptr);
}

/* Steals `metadata`. */
static enum trial_outcome run(struct review *review, json_t *metadata, const json_t *item,
                              struct trial *trial, struct err *err)
{
    struct preview *preview = review->linter->preview;
    json_t *spec = json_with(review->spec.json, "generators", json_pack("[O]", item));

    trial->set = json_pack("{soso}", "metadata", metadata, "spec", spec);
    if (preview_expand(preview, trial->set, &trial->warnings, &trial->expansion, err) == 0)
        return TRIAL_RAN;
    trial_readdress(err);
    return preview_wants_network(preview) ? TRIAL_LACKS_INPUTS : TRIAL_FAILED;
}

enum trial_outcome trial_run(struct review *review, const json_t *item, struct trial *out,
                             struct err *err)
{
    if (review->lacks_variables || !is_supplied(review->linter, item))
        return TRIAL_LACKS_INPUTS;
    return run(review, json_share(json_at(review->set.json, "metadata")), item, out, err);
}

enum trial_outcome trial_run_literal(struct review *review, const json_t *item, struct trial *out,
                                     struct err *err)
{
    return run(review, json_object(), item, out, err);
}

void trial_free(struct trial *trial)
{
    expansion_close(trial->expansion);
    warnings_free(&trial->warnings);
    json_decref(trial->set);
}
