/* lint.c: finds the faults and traps in sets, with no network. The checks are in lint/. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/config_file.h"
#include "cli/flag.h"
#include "cli/lint/checks.h"
#include "cli/lint/gates.h"
#include "cli/lint/git.h"
#include "cli/loader.h"
#include "controller/io/jq.h"

struct run {
    struct linter linter;
    struct documents documents;
    struct local_repos repos;
};

static void run_free(struct run *run)
{
    preview_close(run->linter.preview);
    jq_stop();
    findings_free(&run->linter.findings);
    map_free(&run->linter.set_names);
    map_free(&run->linter.application_names);
    dependency_graph_free(&run->linter.dependencies);
    arena_free(&run->linter.arena);
    local_repos_free(&run->repos);
    documents_free(&run->documents);
}

/* That a file was skipped is no finding, so that --strict passes in a repository with charts. */
static void add_file_problem(struct findings *findings, const struct file_problem *problem,
                             unsigned ignored)
{
    struct finding finding = {
        .severity = problem->kind == PROBLEM_UNREADABLE ? SEVERITY_ERROR : SEVERITY_WARNING,
        .check = problem->kind == PROBLEM_DUPLICATE_KEY ? CHECK_DUPLICATE_KEY : CHECK_YAML,
        .file = problem->name.shown,
        .places = problem->places,
        .place = problem->place,
        .text = problem->text,
    };

    if (problem->kind == PROBLEM_SKIPPED || problem->kind == PROBLEM_UNRENDERED)
        problem_report(problem);
    else if (problem->kind == PROBLEM_UNREADABLE && ignored & 1U << CHECK_YAML)
        report(SEVERITY_WARNING, finding.file, finding.place.line, "skipped: %s", finding.text);
    else
        findings_add(findings, finding);
}

static void check_documents(struct linter *linter, unsigned ignored)
{
    const struct documents *documents = linter->documents;

    for (size_t i = 0; i < documents->problems.count; i++)
        add_file_problem(&linter->findings, &documents->problems.items[i], ignored);
    collect_dependencies(linter);
    preview_stay_offline(linter->preview);
    report_task("Checking sets", documents->sets.count);
    for (size_t i = 0; i < documents->sets.count; i++) {
        report_step(json_text_at(documents->sets.items[i].object, "metadata", "name"));
        lint_set(linter, &documents->sets.items[i]);
    }
    report_task(NULL, 0);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void summarise(const struct linter *linter, size_t errors, size_t warnings)
{
    size_t sets = linter->documents->sets.count;

    fflush(stdout);
    fprintf(stderr, "%zu error%s and %zu warning%s in %zu set%s.\n", errors, plural(errors),
            warnings, plural(warnings), sets, plural(sets));
    if (linter->sets_lacking_rows > 0)
        fprintf(stderr,
                "Some rows of %zu set%s were not rendered. Cluster Secrets in a PATH, --repo and "
                "--allowed-env supply more.\n",
                linter->sets_lacking_rows, plural(linter->sets_lacking_rows));
}

static enum exit_code conclude(struct run *run, const struct settings *settings, unsigned ignored)
{
    const struct findings *findings = &run->linter.findings;
    size_t errors = findings_count(findings, SEVERITY_ERROR);
    size_t warnings = findings_count(findings, SEVERITY_WARNING);
    struct err err;

    if (strcmp(settings->output, "json") == 0) {
        findings_print_json(findings, &run->documents);
    } else {
        if (strcmp(settings->output, "github") == 0)
            findings_print_github(findings);
        else
            findings_print_text(findings, &run->documents);
        summarise(&run->linter, errors, warnings);
    }
    if (documents_unreadable(&run->documents) && !(ignored & 1U << CHECK_YAML))
        return EXIT_USAGE;
    if (!settings->allow_empty && documents_require_set(&run->documents, &err) < 0)
        return command_failed(&err);
    return errors > 0 || (settings->strict && warnings > 0) ? EXIT_FAULT : EXIT_OK;
}

static enum exit_code run_lint(struct settings *settings)
{
    CLEANUP(run_free)
    struct run run = {
        .linter = { .settings = settings, .documents = &run.documents },
    };
    unsigned ignored;
    struct err err;

    if (!settings->arguments[0]) {
        err_write(&err, "name a file, a folder, or - for standard input");
        return command_misused(&lint_command, &err);
    }
    if (config_file_apply(settings, &lint_command, &err) < 0)
        return command_failed(&err);
    if (checks_read(settings->ignored_checks, &ignored, &err) < 0) {
        err_prepend(&err, "--ignore");
        return command_misused(&lint_command, &err);
    }
    if (local_repos_read(&run.repos, settings, &err) < 0 ||
        loader_add_paths(&run.documents, settings, settings->arguments, &err) < 0 ||
        preview_open(settings, &run.documents, &run.repos, SIDE_NEW, &run.linter.preview, &err) < 0)
        return command_failed(&err);

    settings->controller.generators.on_git_file = git_check_file;
    settings->controller.generators.arg = &run.linter;
    check_documents(&run.linter, ignored);
    local_repos_report_mistakes(&run.repos);
    findings_arrange(&run.linter.findings, ignored);
    return conclude(&run, settings, ignored);
}

static const struct flag output_flags[] = {
    { "output", SETS(text, output),
      "findings with their source lines, as one JSON array, or as annotations for GitHub Actions",
      .letter = 'o', .initial = "text", .choices = "text|json|github" },
    { "strict", SETS(bool, strict), .help = "fail on warnings too" },
    { "ignore", SETS(list, ignored_checks),
      .help = "checks to leave out, by the names that end their findings",
      .also_in = IN_REPOSITORY },
    { 0 },
};

static const struct flag_group *const groups[] = {
    &(const struct flag_group){ "Output", .flags = output_flags },
    &preview_flags,
    &generator_flags,
    NULL,
};

static const struct example examples[] = {
    { "Every set in a folder", PROGRAM " lint appsets/" },
    { "In CI, where appsetd's CRD is installed",
      PROGRAM " lint --strict --ignore needs-crd appsets/" },
    { "With the rows of cluster and git generators rendered too",
      PROGRAM " lint --repo https://github.com/example/apps.git=. set.yaml clusters.yaml" },
    { "The sets in a Helm chart, for a program to read",
      "helm template ./chart | " PROGRAM " lint -o json -" },
    { 0 },
};

const struct command lint_command = {
    .name = "lint",
    .arguments = "PATH...",
    .summary = "Find faults and traps in ApplicationSets, with no network",
    .description = "Each finding is printed as file:line:column. An error stops the set or an "
                   "Application from working; a warning is probably a mistake. PATHs are as for "
                   "render. The exit code is 1 after an error, or with --strict a warning, and 2 "
                   "if the usage is wrong, a file cannot be read or there is no set.",
    .flags = groups,
    .examples = examples,
    .run = run_lint,
};
