/* explain.c: says why an Application, cluster, file or repository is or is not in a set. */
#include "cli/config_file.h"
#include "cli/diff/controller_settings.h"
#include "cli/explain/explanation.h"
#include "cli/fleet/connection.h"
#include "cli/fleet/screen.h"
#include "cli/loader.h"
#include "cli/report.h"
#include "support/json_scan.h"

enum { SHOWN_SENTENCES = 20 };

struct explained_set {
    json_t *set;
    const struct document *document; /* NULL for one of the cluster */
    struct explanation explanation;
};

struct explain_run {
    struct settings *settings;
    const char *name;
    struct documents documents;
    struct local_repos repos;
    struct preview *preview;
    struct {
        struct explained_set *items;
        size_t count;
        size_t capacity;
    } sets;
};

static void drop_sets(struct explain_run *run)
{
    for (size_t i = 0; i < run->sets.count; i++) {
        json_decref(run->sets.items[i].set);
        explanation_free(&run->sets.items[i].explanation);
    }
    run->sets.count = 0;
}

static void explain_run_free(struct explain_run *run)
{
    preview_close(run->preview);
    drop_sets(run);
    free(run->sets.items);
    local_repos_free(&run->repos);
    documents_free(&run->documents);
}

/* ---- Input ---- */

/* Steals `set`. */
static void add_set(struct explain_run *run, json_t *set, const struct document *document)
{
    const char *only = run->settings->only;

    if (only && strcmp(only, json_text_at(set, "metadata", "name")) != 0)
        json_decref(set);
    else
        VECTOR_PUSH(&run->sets, ((struct explained_set){ .set = set, .document = document }));
}

static void on_set_event(enum watch_event event, struct str text, void *arg)
{
    json_auto_t *keep = json_pack("{sbsb}", "metadata", true, "spec", true);
    json_t *set = NULL;
    struct err err;

    if (event == WATCH_LIST_STARTED)
        drop_sets(arg);
    if (event == WATCH_LISTED && json_parse_only(text, keep, &set, &err) == 0)
        add_set(arg, set, NULL);
}

static int find_sets(struct explain_run *run, struct err *err)
{
    const struct settings *settings = run->settings;
    const struct document_list *sets = &run->documents.sets;
    autofree char *key = xformat("%s/", settings->kube.namespace);

    if (settings->live && controller_settings_apply(run->settings, &explain_command,
                                                    preview_kube(run->preview), err) < 0)
        return err_wrap(err, "the cluster: the controller's settings");
    for (size_t i = 0; i < sets->count; i++)
        add_set(run, json_incref(sets->items[i].object), &sets->items[i]);
    if (sets->count == 0 && settings->live &&
        sets_list(preview_kube(run->preview), key, on_set_event, run, err) < 0)
        return -1;
    if (run->sets.count > 0 || (settings->allow_empty && !settings->only))
        return 0;
    if (settings->only)
        return err_set(err, "--set: there is no ApplicationSet \"%s\"", settings->only);
    if (settings->live)
        return err_set(err, "the namespace %s holds no ApplicationSet; --namespace names Argo CD's",
                       settings->kube.namespace);
    return documents_require_set(&run->documents, err);
}

static int load(struct explain_run *run, struct err *err)
{
    struct settings *settings = run->settings;

    settings->live |= !settings->arguments[0];
    if (config_file_apply(settings, &explain_command, err) < 0 ||
        local_repos_read(&run->repos, settings, err) < 0 ||
        loader_add_paths(&run->documents, settings, settings->arguments, err) < 0)
        return -1;
    documents_report_problems(&run->documents);
    if (preview_open(settings, &run->documents, &run->repos, SIDE_NEW, &run->preview, err) < 0)
        return -1;
    return find_sets(run, err);
}

/* ---- Output ---- */

static void add_sentences(struct screen *screen, enum style style, const char *heading,
                          const struct warnings *sentences)
{
    if (sentences->count == 0)
        return;
    screen_add(screen, style, "  %s", heading);
    screen_end_line(screen);
    for (size_t i = 0; i < MIN(sentences->count, SHOWN_SENTENCES); i++)
        screen_add_paragraph(screen, 4, sentences->items[i]);
    if (sentences->count > SHOWN_SENTENCES)
        screen_add_paragraph(screen, 4, "and more");
}

/* The rows are those of now, while the controller may be holding the creation back. */
static void note_if_not_created(const struct explain_run *run, struct screen *screen,
                                const json_t *metadata)
{
    autofree char *key = xformat("%s/%s", json_text_at(metadata, "namespace"), run->name);
    autofree char *note = xformat("The cluster does not have it. '%s status %s' shows what the set "
                                  "waits for.",
                                  program_invocation(), json_text_at(metadata, "name"));
    struct err ignored;

    if (object_get(preview_kube(run->preview), "applications", key, NULL, &ignored) == 0)
        screen_add_paragraph(screen, 4, note);
}

static size_t count_findings(const struct explanation *explanation)
{
    return explanation->given.count + explanation->dropped.count +
           (explanation->has_failed ? 0 : explanation->errors.count);
}

static void print_set(const struct explain_run *run, const struct explained_set *set,
                      bool with_hints)
{
    const struct explanation *explanation = &set->explanation;
    const json_t *metadata = json_at(set->set, "metadata");
    autoscreen screen = screen_open();

    if (count_findings(explanation) == 0 && !explanation->has_failed &&
        !(with_hints && explanation->hints.count > 0))
        return;
    screen_add(&screen, STYLE_BOLD, "%s/%s", json_text_at(metadata, "namespace"),
               json_text_at(metadata, "name"));
    if (set->document)
        screen_add(&screen, STYLE_DIM, " (%s:%zu)", set->document->file->name, set->document->line);
    screen_end_line(&screen);
    add_sentences(&screen, STYLE_GREEN, "In the set:", &explanation->given);
    if (explanation->gives_name && !set->document)
        note_if_not_created(run, &screen, metadata);
    add_sentences(&screen, STYLE_YELLOW, "Left out:", &explanation->dropped);
    add_sentences(&screen, STYLE_RED,
                  explanation->has_failed ? "The set fails:" : "Errors:", &explanation->errors);
    if (with_hints)
        add_sentences(&screen, STYLE_CYAN, "Perhaps related:", &explanation->hints);
    screen_print(&screen);
}

static enum exit_code explain(struct settings *settings)
{
    CLEANUP(explain_run_free) struct explain_run run = { settings, .name = settings->arguments[0] };
    size_t findings = 0, given = 0, failed = 0;
    struct err err;

    if (!run.name || !*run.name) {
        err_write(&err, "name an Application, a cluster, a file or a repository");
        return command_misused(&explain_command, &err);
    }
    settings->arguments++;
    if (load(&run, &err) < 0)
        return command_failed(&err);

    report_task("Rendering sets", run.sets.count);
    for (size_t i = 0; i < run.sets.count; i++) {
        struct explained_set *set = &run.sets.items[i];

        report_step(json_text_at(set->set, "metadata", "name"));
        explanation_find(run.preview, set->set, run.name, &set->explanation);
        findings += count_findings(&set->explanation);
        given += set->explanation.given.count;
        failed += set->explanation.has_failed;
    }
    report_task(NULL, 0);
    local_repos_report_mistakes(&run.repos);
    for (size_t i = 0; i < run.sets.count; i++)
        print_set(&run, &run.sets.items[i], findings == 0);
    if (findings == 0)
        report_note("no Application, row or dropped row is called \"%s\". A cluster needs a Secret "
                    "in namespace %s with Argo CD's label, and a provider lists only the "
                    "repositories that its token can see",
                    run.name, settings->kube.namespace);
    if (given > 0)
        return EXIT_OK;
    return failed > 0 || documents_unreadable(&run.documents) ? EXIT_USAGE : EXIT_FAULT;
}

static const struct flag own_flags[] = {
    { "set", SETS(text, only), "look only at this set", .value_name = "NAME" },
    { 0 },
};

static const struct flag_group *const groups[] = {
    &(const struct flag_group){ "Scope", .flags = own_flags },
    &preview_flags,
    &live_flags,
    &generator_flags,
    &connection_flags,
    NULL,
};

static const struct example examples[] = {
    { "Why an Application is missing from the cluster", PROGRAM " explain web-prod-eu" },
    { "Which of these sets a cluster is in, and why not the others",
      PROGRAM " explain prod-eu appsets/ --live" },
    { "Why a file gives no row", PROGRAM " explain apps/web/config.yaml --set web" },
    { 0 },
};

const struct command explain_command = {
    .name = "explain",
    .arguments = "NAME [PATH...]",
    .summary = "Say why an Application, cluster, file or repository is or is not in a set",
    .description = "It names the generator and the row that give it, or the selector, filter, "
                   "pattern or merge key that drops it. With no PATH it reads the cluster's sets. "
                   "The exit code is 0 if a set gives it, 1 if none does, and 2 if an error leaves "
                   "that unknown.",
    .flags = groups,
    .examples = examples,
    .run = explain,
};
