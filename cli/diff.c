/* diff.c: prints what the controller would create, change and delete. */
#include "cli/command.h"
#include "cli/config_file.h"
#include "cli/diff/base.h"
#include "cli/diff/base_ref.h"
#include "cli/diff/cluster.h"
#include "cli/diff/controller_settings.h"
#include "cli/diff/formats.h"
#include "cli/diff/gate_changes.h"
#include "cli/diff/gate_mistakes.h"
#include "cli/diff/unshown.h"
#include "cli/flag.h"
#include "cli/loader.h"
#include "cli/report.h"
#include "controller/io/jq.h"
#include "controller/plan/policy.h"
#include "support/json_blocks.h"

static const struct {
    const char *name;
    void (*print)(const struct diff_result *result);
} formats[] = {
    { "text", diff_result_print_text },
    { "json", diff_result_print_json },
    { "markdown", diff_result_print_markdown },
};

struct diff_run {
    struct settings *settings;
    struct local_repos repos;
    struct base_ref base_ref;
    struct documents documents;
    struct cluster cluster;
    struct base base;
    struct app_cache cache;
    struct diff_inputs inputs;
    struct diff_result result;
    struct dry_run dry_run;
};

static void run_free(struct diff_run *run)
{
    diff_result_free(&run->result);
    diff_inputs_free(&run->inputs);
    app_cache_free(&run->cache);
    base_free(&run->base);
    cluster_free(&run->cluster);
    preview_close(run->dry_run.preview);
    documents_free(&run->documents);
    base_ref_free(&run->base_ref);
    local_repos_free(&run->repos);
    jq_stop();
}

static bool has_base(const struct settings *settings)
{
    return settings->base || settings->base_ref;
}

/* ---- Reading the files ---- */

/* Those that may change the result go into it, so that a comment on a pull request has them. */
static void add_file_problems(struct diff_result *result, const struct documents *documents)
{
    documents_report_problems(documents);
    for (size_t i = 0; i < documents->problems.count; i++) {
        const struct file_problem *problem = &documents->problems.items[i];
        struct warnings *list =
            problem->kind == PROBLEM_UNREADABLE ? &result->errors : &result->warnings;

        if (problem->kind != PROBLEM_SKIPPED && problem->place.line > 0)
            warnings_add(list, "%s:%zu: %s", problem->name.shown, problem->place.line,
                         problem->text);
        else if (problem->kind != PROBLEM_SKIPPED)
            warnings_add(list, "%s: %s", problem->name.shown, problem->text);
    }
}

/* The pull request that repairs a file cannot change the merge base, and must be able to pass. */
static void excuse_unreadable_base(struct diff_run *run)
{
    struct documents *base = &run->base.documents;

    for (size_t i = 0; i < base->problems.count; i++) {
        struct file_problem *problem = &base->problems.items[i];

        if (problem->kind != PROBLEM_UNREADABLE)
            continue;
        problem->kind = PROBLEM_SKIPPED;
        warnings_add(
            &run->result.unshown,
            "%s cannot be read, so its sets show as new, and their deletions are not shown",
            problem->name.shown);
    }
}

static int load_files(struct diff_run *run, struct err *err)
{
    const struct settings *settings = run->settings;

    if (settings->base_ref) {
        if (base_ref_open(&run->base_ref, settings, &run->repos, err) < 0)
            return err_wrap(err, "--base-ref");
        return base_ref_load(&run->base_ref, settings, &run->documents, &run->base.documents, err);
    }
    if (loader_add_paths(&run->documents, settings, settings->arguments, err) < 0)
        return -1;
    if (settings->base && loader_add_paths(&run->base.documents, settings, settings->base, err) < 0)
        return err_wrap(err, "the base");
    return 0;
}

/* A side that is empty because `helm template` failed would show every set as deleted, or hide
 * every deletion. With --base-ref nothing is piped in, so one empty side is what it seems. */
static int require_input(const struct diff_run *run, struct err *err)
{
    const struct settings *settings = run->settings;
    const struct documents *documents = &run->documents;
    size_t objects = documents->sets.count + documents->others.count;

    if (!has_base(settings) && documents->sets.count == 0 && documents_unreadable(documents))
        return err_set(err, "no set could be read");
    if (settings->allow_empty || documents_unreadable(documents) ||
        documents_unreadable(&run->base.documents))
        return 0;
    if (settings->base_ref)
        return run->base.documents.sets.count > 0 ? 0 : documents_require_set(documents, err);
    if (!settings->base)
        return !settings->arguments[0] || objects > 0
                   ? 0
                   : err_set(err,
                             "the input holds no object; pass --allow-empty if that is expected");
    if (documents_require_set(documents, err) < 0)
        return -1;
    return documents_require_set(&run->base.documents, err) < 0 ? err_wrap(err, "the base") : 0;
}

/* ---- Comparing ---- */

static int compare_with_base(struct diff_run *run, struct err *err)
{
    if (base_render(&run->base, run->settings, &run->repos, &run->cache, err) < 0)
        return -1;
    report_task("Rendering sets", run->inputs.count);
    unshown_add_skipped_sets(&run->result.unshown, &run->documents, &run->base.documents);
    base_dry_run(&run->base, &run->documents, &run->dry_run, &run->inputs);
    return 0;
}

static int compare_with_cluster(struct diff_run *run, struct err *err)
{
    const struct settings *settings = run->settings;
    const struct documents *documents = &run->documents;
    struct kube *kube = preview_kube(run->dry_run.preview);

    if (settings->arguments[0] && documents->sets.count + documents->others.count == 0)
        return 0;
    report_task("Reading the cluster's sets and Applications", 0);
    if (cluster_read(&run->cluster, kube, settings, &run->cache, err) < 0)
        return -1;
    if (documents->sets.count)
        cluster_apply(&run->cluster, &run->result, &run->inputs);
    else if (run->cluster.sets.count || settings->allow_empty)
        cluster_add_inputs(&run->cluster, &run->result, &run->inputs);
    else
        return err_set(err, "the namespace %s holds no ApplicationSet; --namespace names Argo CD's",
                       settings->kube.namespace);
    if (settings->arguments[0] && !documents->sets.count)
        report(SEVERITY_WARNING, NULL, 0,
               "the input holds no ApplicationSet, so the cluster's are tried with its objects");
    report_task("Rendering sets", run->inputs.count);
    dry_run_sets(&run->dry_run, &run->inputs);
    return 0;
}

static void compare_gates(struct diff_run *run)
{
    for (size_t i = 0; i < run->inputs.count; i++)
        gate_changes_add(&run->result, &run->inputs.items[i]);
    gate_mistakes_add(&run->result, &run->inputs, has_base(run->settings) ? NULL : &run->cluster,
                      run->settings->controller.enable_progressive_syncs);
}

static void add_warnings(struct diff_result *result, const struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        report(SEVERITY_WARNING, NULL, 0, "%s", warnings->items[i]);
        warnings_add(&result->warnings, "%s", warnings->items[i]);
    }
}

static int take_controller_settings(struct diff_run *run, struct err *err)
{
    if (controller_settings_apply(run->settings, &diff_command, preview_kube(run->dry_run.preview),
                                  err) < 0 ||
        set_policy_check_options(&run->settings->controller, err) < 0)
        return err_wrap(err, "the cluster: the controller's settings");
    return 0;
}

static int compare(struct diff_run *run, struct err *err)
{
    const struct settings *settings = run->settings;

    run->dry_run = (struct dry_run){
        .baseline = has_base(settings) ? BASELINE_FILES : BASELINE_CLUSTER,
        .options = &settings->controller,
        .cache = &run->cache,
        .result = &run->result,
    };
    if (local_repos_read(&run->repos, settings, err) < 0 || load_files(run, err) < 0)
        return -1;
    run->base.is_merge_base = settings->base_ref != NULL;
    if (run->base.is_merge_base && !documents_unreadable(&run->documents))
        excuse_unreadable_base(run);
    add_file_problems(&run->result, &run->base.documents);
    add_file_problems(&run->result, &run->documents);
    if (require_input(run, err) < 0)
        return -1;
    base_lend_objects(&run->base, &run->documents);
    if (preview_open(settings, &run->documents, &run->repos, SIDE_NEW, &run->dry_run.preview, err) <
        0)
        return has_base(settings) || !settings->arguments[0]
                   ? -1
                   : err_set(err,
                             "%s (hint: --base PATH or --base-ref REF compares with files instead)",
                             err->text);
    if (settings->live && take_controller_settings(run, err) < 0)
        return -1;
    run->cache.with_reports = settings->controller.enable_progressive_syncs;
    diff_inputs_add_documents(&run->inputs, &run->documents, &run->result);
    if ((has_base(settings) ? compare_with_base(run, err) : compare_with_cluster(run, err)) < 0)
        return -1;
    compare_gates(run);
    report_task(NULL, 0);
    for (size_t i = 0; i < run->base_ref.unshown.count; i++)
        warnings_add(&run->result.unshown, "%s", run->base_ref.unshown.items[i]);
    add_warnings(&run->result, &run->result.unshown);
    add_warnings(&run->result, &run->base_ref.warnings);
    add_warnings(&run->result, &run->repos.warnings);
    local_repos_report_mistakes(&run->repos);
    diff_result_finish(&run->result);
    return 0;
}

/* ---- The command ---- */

static void report_all(enum severity severity, const struct set_diff *set_diff,
                       const struct warnings *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        report(severity, set_diff->file, set_diff->line, "%s: %s", set_diff->key, texts->items[i]);
}

static void print(const struct diff_result *result, const char *format)
{
    for (size_t i = 0; i < result->count; i++) {
        report_all(SEVERITY_WARNING, result->items[i], &result->items[i]->warnings);
        report_all(SEVERITY_ERROR, result->items[i], &result->items[i]->errors);
    }
    for (size_t i = 0; i < COUNT(formats); i++)
        if (strcmp(formats[i].name, format) == 0)
            formats[i].print(result);
}

static bool names_stdin(const char *const *paths)
{
    while (*paths && strcmp(*paths, "-") != 0)
        paths++;
    return *paths != NULL;
}

static int check_usage(const struct settings *settings, struct err *err)
{
    if (settings->base && settings->base_ref)
        return err_set(err, "give either --base or --base-ref");
    if (settings->base_ref && (!settings->arguments[0] || names_stdin(settings->arguments)))
        return err_set(err, "--base-ref needs a file or folder of the repository, such as .");
    if (settings->base && !settings->arguments[0])
        return err_set(err, "--base needs a PATH to compare with");
    if (settings->base_repos && !has_base(settings))
        return err_set(err, "--base-repo needs --base or --base-ref");
    if (settings->base && names_stdin(settings->base) && names_stdin(settings->arguments))
        return err_set(err, "standard input can be the base or a PATH, but not both");
    return set_policy_check_options(&settings->controller, err);
}

static enum exit_code diff(struct settings *settings)
{
    CLEANUP(run_free) struct diff_run run = { .settings = settings };
    struct err err;

    json_blocks_reuse();
    settings->live |= !has_base(settings);
    if (config_file_apply(settings, &diff_command, &err) < 0)
        return command_failed(&err);
    if (check_usage(settings, &err) < 0)
        return command_misused(&diff_command, &err);
    if (compare(&run, &err) < 0)
        return command_failed(&err);
    print(&run.result, settings->output);
    if (run.result.totals.error_count)
        return EXIT_DIFF_FAILED;
    return diff_result_differs(&run.result) ? EXIT_DIFFERS : EXIT_OK;
}

/* clang-format off */
static const struct flag comparison_flags[] = {
    { "output", SETS(text, output),
      "a unified diff, one JSON object, or a comment for a pull request",
      .letter = 'o', .initial = "text", .choices = "text|json|markdown" },
    { "base-ref", SETS(text, base_ref),
      "compare with the same PATHs at the merge base of HEAD and this git ref",
      .value_name = "REF" },
    { "base", SETS(repeated, base),
      "compare with the sets of this PATH, and not with a cluster; may be repeated",
      .value_name = "FILE" },
    { "base-repo", SETS(repeated, base_repos),
      "as --repo, for the base alone",
      .value_name = "URL=DIR" },
    { 0 },
};
/* clang-format on */

static const struct flag_group *const groups[] = {
    &(const struct flag_group){ "Comparison", .flags = comparison_flags },
    &preview_flags,
    &live_flags,
    &policy_flags,
    &generator_flags,
    &connection_flags,
    NULL,
};

static const struct example examples[] = {
    { "What applying a file would do", PROGRAM " diff set.yaml" },
    { "Before a migration: would " PROGRAM " change any Application?",
      PROGRAM " diff --context production" },
    { "A comment for a pull request, with no cluster",
      PROGRAM " diff -o markdown --base-ref origin/main ." },
    { "An edit that is not committed yet", PROGRAM " diff --base-ref HEAD ." },
    { "Two versions of a Helm chart",
      "helm template ./new | " PROGRAM " diff --base <(helm template ./old) -" },
    { 0 },
};

const struct command diff_command = {
    .name = "diff",
    .arguments = "[PATH...]",
    .summary = "Show which Applications would be created, changed and deleted",
    .description =
        "Compares the sets of the PATHs with the cluster's Applications, or with those "
        "that --base-ref or --base gives. With no PATH it checks every set in the cluster. It only "
        "reads, and takes the controller's settings from the cluster or from .appsetd.yaml. The "
        "exit code is 0 if nothing "
        "would change, 1 if something would, and 2 after an error.",
    .flags = groups,
    .examples = examples,
    .run = diff,
};
