#include "cli/diff/base.h"

#include "cli/report.h"

int base_render(struct base *base, const struct settings *settings, struct local_repos *repos,
                struct app_cache *cache, struct err *err)
{
    struct dry_run dry_run = { BASELINE_BUILDING, &settings->controller, NULL, cache,
                               &base->result };

    if (preview_open(settings, &base->documents, repos, SIDE_BASE, &dry_run.preview, err) < 0)
        return err_wrap(err, "the base");
    diff_inputs_add_documents(&base->inputs, &base->documents, &base->result);
    report_task("Rendering the sets of the base", base->inputs.count);
    dry_run_sets(&dry_run, &base->inputs);
    report_task(NULL, 0);
    preview_close(dry_run.preview);
    return 0;
}

void base_free(struct base *base)
{
    diff_inputs_free(&base->inputs);
    diff_result_free(&base->result);
    documents_free(&base->documents);
}

void base_lend_objects(const struct base *base, struct documents *documents)
{
    const struct document_list *others = &base->documents.others;

    for (size_t i = 0; i < documents->problems.count; i++) {
        const struct file_problem *problem = &documents->problems.items[i];

        for (size_t k = 0; problem->kind == PROBLEM_UNREADABLE && k < others->count; k++)
            if (strcmp(others->items[k].file->relative_name, problem->name.relative) == 0)
                VECTOR_PUSH(&documents->others, others->items[k]);
    }
}

static bool was_skipped(const struct documents *earlier, const struct file_problem *problem)
{
    for (size_t i = 0; i < earlier->problems.count; i++)
        if (earlier->problems.items[i].kind == problem->kind &&
            strcmp(earlier->problems.items[i].name.relative, problem->name.relative) == 0)
            return true;
    return false;
}

/* The problem of a new file that may be why a set of the base is missing, or NULL. */
static const struct file_problem *find_cause(const struct base *base,
                                             const struct documents *documents,
                                             const struct document_file *earlier_file)
{
    for (size_t i = 0; i < documents->problems.count; i++) {
        const struct file_problem *problem = &documents->problems.items[i];

        if (problem->kind != PROBLEM_DUPLICATE_KEY &&
            strcmp(problem->name.relative, earlier_file->relative_name) == 0)
            return problem;
    }
    for (size_t i = 0; i < documents->problems.count; i++) {
        const struct file_problem *problem = &documents->problems.items[i];

        if (problem->kind == PROBLEM_UNRENDERED && !was_skipped(&base->documents, problem))
            return problem;
    }
    return documents_unreadable(documents);
}

static struct set_diff *remove_set(const struct base *base, const struct documents *documents,
                                   const struct dry_run *dry_run, const struct diff_input *earlier)
{
    const struct file_problem *cause = find_cause(base, documents, earlier->file);
    struct set_diff *set_diff =
        diff_result_add_set(dry_run->result, str_of(earlier->set_diff->key));

    set_diff->file = earlier->set_diff->file;
    set_diff->line = earlier->set_diff->line;
    if (cause) {
        set_diff_add_error(set_diff, "it is missing, but may be in %s, which was not read",
                           cause->name.shown);
        return set_diff;
    }
    set_diff->fate = SET_DELETED;
    dry_run_removal(dry_run, &(struct diff_input){ .set = earlier->set, .set_diff = set_diff });
    return set_diff;
}

static bool holds(const struct warnings *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(texts->items[i], text) == 0)
            return true;
    return false;
}

/* Copies the base's warnings and its first error, unless the new version has the same. That error
 * goes to `unshown` if there is one. */
static void pass_on_messages(const struct set_diff *base, struct set_diff *set_diff,
                             struct warnings *unshown)
{
    for (size_t i = 0; i < base->warnings.count; i++)
        if (!holds(&set_diff->warnings, base->warnings.items[i]))
            warnings_add(&set_diff->warnings, "in the base: %s", base->warnings.items[i]);
    if (base->errors.count == 0 || holds(&set_diff->errors, base->errors.items[0]))
        return;
    if (unshown)
        warnings_add(unshown, "%s fails in the base, so its deletions are not shown: %s",
                     set_diff->key, base->errors.items[0]);
    else
        set_diff_add_error(set_diff, "it fails in the base, so deletions may be missing: %s",
                           base->errors.items[0]);
}

static void add_earlier_versions(const struct diff_inputs *earlier, struct diff_inputs *inputs)
{
    automap sets = { 0 };

    for (size_t i = 0; i < earlier->count; i++)
        map_put(&sets, str_of(earlier->items[i].set_diff->key), (void *)earlier->items[i].set);
    for (size_t i = 0; i < inputs->count; i++) {
        const json_t *set = map_get(&sets, str_of(inputs->items[i].set_diff->key));

        inputs->items[i].earlier_strategy = json_at(set, "spec", "strategy");
        inputs->items[i].earlier_annotations = json_at(set, "metadata", "annotations");
    }
}

void base_dry_run(const struct base *base, const struct documents *documents,
                  const struct dry_run *dry_run, struct diff_inputs *inputs)
{
    const struct diff_inputs *earlier = &base->inputs;
    autofree struct set_diff **set_diffs = xcalloc(earlier->count + 1, sizeof(void *));
    automap present = { 0 };

    for (size_t i = 0; i < dry_run->result->count; i++) {
        struct set_diff *set_diff = dry_run->result->items[i];

        set_diff->fate = SET_NEW;
        map_put(&present, str_of(set_diff->key), set_diff);
    }
    for (size_t i = 0; i < earlier->count; i++) {
        set_diffs[i] = map_get(&present, str_of(earlier->items[i].set_diff->key));
        if (set_diffs[i])
            set_diffs[i]->fate = SET_KEPT;
        else
            set_diffs[i] = remove_set(base, documents, dry_run, &earlier->items[i]);
    }
    add_earlier_versions(earlier, inputs);
    dry_run_sets(dry_run, inputs);
    for (size_t i = 0; i < earlier->count; i++)
        pass_on_messages(earlier->items[i].set_diff, set_diffs[i],
                         base->is_merge_base ? &dry_run->result->unshown : NULL);
}
