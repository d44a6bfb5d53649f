/* render.c: prints the Applications that sets give. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/config_file.h"
#include "cli/flag.h"
#include "cli/loader.h"
#include "cli/preview.h"
#include "cli/report.h"
#include "controller/plan/policy.h"
#include "support/json_blocks.h"
#include "template/application/application.h"
#include "template/application/problems.h"
#include "template/origin.h"

#define MAX_REPORTED_FAULTS 10

struct format {
    const char *name;
    int (*write)(struct buf *out, const json_t *application, struct err *err); /* NULL for params */
    const char *opening;
    const char *separator;
    const char *closing;
};

/* Kept as text, since a tree takes ten times the memory. */
struct application {
    const char *namespace;
    const char *name;
    struct str text;
    const char *files; /* " of a.yaml", or NULL */
    const struct document *set;
    size_t order;
    bool is_valid; /* an invalid one is not printed, but still counts as a duplicate name */
};

struct rendering {
    const struct format *format;
    struct local_repos repos;
    struct preview *preview;
    struct arena arena;
    struct buf text; /* of the latest Application */
    struct {
        struct application *items;
        size_t count;
        size_t capacity;
    } applications;
    size_t errors;
};

/* ---- Formats ---- */

static int write_json(struct buf *out, const json_t *application, struct err *err UNUSED)
{
    buf_add_char(out, '\n');
    json_write(out, application);
    return 0;
}

static int write_name(struct buf *out, const json_t *application, struct err *err UNUSED)
{
    buf_format(out, "%s/%s\n", json_text_at(application, "metadata", "namespace"),
               json_text_at(application, "metadata", "name"));
    return 0;
}

static const struct format formats[] = {
    { "yaml", yaml_write, "", "---\n", "" },
    { "json", write_json, "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[", ",", "\n]}\n" },
    { "name", write_name, "", "", "" },
    { "params", NULL, "", "", "" },
};

static const struct format *find_format(const char *name)
{
    const struct format *format = formats;

    while (strcmp(format->name, name) != 0)
        format++;
    return format;
}

/* ---- One set ---- */

static void report_on_set(enum severity severity, const struct document *set, const char *text)
{
    const json_t *metadata = json_at(set->object, "metadata");

    report(severity, set->file->name, set->line, "%s/%s: %s", json_text_at(metadata, "namespace"),
           json_text_at(metadata, "name"), text);
}

static void add_error(struct rendering *rendering, const struct document *set,
                      const struct err *err)
{
    report_on_set(SEVERITY_ERROR, set, err->text);
    rendering->errors++;
}

static int print_params(struct rendering *rendering, const struct document *set,
                        const struct expansion *expansion, struct err *err)
{
    const json_t *metadata = json_at(set->object, "metadata");
    autofree char *name =
        xformat("%s/%s", json_text_at(metadata, "namespace"), json_text_at(metadata, "name"));

    report_clear_progress();
    for (size_t i = 0; i < expansion_count(expansion); i++) {
        autobuf line = { 0 };

        if (expansion_check_row(expansion, i, err) < 0) {
            add_error(rendering, set, err);
            continue;
        }
        buf_add_text(&line, "{\"applicationSet\":");
        json_write_string(&line, str_of(name));
        buf_add_text(&line, ",\"params\":");
        if (value_write_json(&line, expansion_row(expansion, i), err) < 0)
            return err_wrap(err, "row %zu", i + 1);
        printf("%s}\n", buf_text(&line));
    }
    return 0;
}

enum row_outcome { ROW_ADDED, ROW_INVALID, ROW_FAILED };

static enum row_outcome add_row(struct rendering *rendering, const struct document *set,
                                struct expansion *expansion, size_t index, struct err *err)
{
    json_auto_t *json = NULL;

    buf_truncate(&rendering->text, 0);
    if (expansion_render(expansion, index, &json, err) < 0 ||
        rendering->format->write(&rendering->text, json, err) < 0)
        return ROW_FAILED;

    struct str name = json_str(json_at(json, "metadata", "name"));
    bool has_problem = problems_check(expansion_problems(expansion), err) < 0;
    struct err name_err;
    if (application_check_name(name, &name_err) < 0) {
        if (!has_problem) {
            *err = name_err;
            expansion_wrap(expansion, index, err);
        }
        return ROW_INVALID;
    }

    autobuf files = { 0 };
    origin_write_files(&files, expansion_row(expansion, index));

    struct application application = {
        .namespace = json_text_at(set->object, "metadata", "namespace"),
        .name = arena_copy(&rendering->arena, name).ptr,
        .text = arena_copy(&rendering->arena, buf_str(&rendering->text)),
        .files = files.len ? arena_copy(&rendering->arena, buf_str(&files)).ptr : NULL,
        .set = set,
        .order = rendering->applications.count,
        .is_valid = !has_problem &&
                    preview_check_place(rendering->preview, json_at(json, "spec"), err) == 0,
    };
    VECTOR_PUSH(&rendering->applications, application);
    if (application.is_valid)
        return ROW_ADDED;
    if (!has_problem)
        expansion_wrap(expansion, index, err);
    return ROW_INVALID;
}

/* As in the controller, an invalid Application is left out alone. A row that does not render leaves
 * out the whole set, unless the set has "appsetd/on-error: continue". */
static void add_rows(struct rendering *rendering, const struct document *set,
                     struct expansion *expansion, bool continues)
{
    size_t first = rendering->applications.count;
    size_t errors = 0;
    struct err err;

    for (size_t i = 0; i < expansion_count(expansion); i++) {
        enum row_outcome outcome = add_row(rendering, set, expansion, i, &err);
        bool stops = outcome == ROW_FAILED && !continues;

        if (outcome != ROW_ADDED && (stops || ++errors <= MAX_REPORTED_FAULTS))
            add_error(rendering, set, &err);
        if (stops) {
            rendering->applications.count = first;
            return;
        }
    }
    if (errors > MAX_REPORTED_FAULTS) {
        err_write(&err, "%zu more rows have faults", errors - MAX_REPORTED_FAULTS);
        add_error(rendering, set, &err);
    }
}

static void add_set(struct rendering *rendering, const struct document *set)
{
    CLEANUP(warnings_free) struct warnings warnings = { 0 };
    struct expansion *expansion = NULL;
    bool continues;
    struct err err;

    if (set_policy_read_on_error(set->object, &continues, &err) < 0 ||
        preview_expand(rendering->preview, set->object, &warnings, &expansion, &err) < 0 ||
        (!rendering->format->write && print_params(rendering, set, expansion, &err) < 0))
        add_error(rendering, set, &err);
    else if (rendering->format->write)
        add_rows(rendering, set, expansion, continues);
    expansion_close(expansion);
    for (size_t i = 0; i < warnings.count; i++)
        report_on_set(SEVERITY_WARNING, set, warnings.items[i]);
}

/* ---- All sets ---- */

static void add_sets(struct rendering *rendering, const struct document_list *sets)
{
    report_task("Rendering sets", sets->count);
    for (size_t i = 0; i < sets->count; i++) {
        report_step(json_text_at(sets->items[i].object, "metadata", "name"));
        add_set(rendering, &sets->items[i]);
    }
    report_task(NULL, 0);
}

static int compare_names(const struct application *a, const struct application *b)
{
    int order = strcmp(a->namespace, b->namespace);

    return order ? order : strcmp(a->name, b->name);
}

static int compare_applications(const void *left, const void *right)
{
    const struct application *a = left, *b = right;
    int order = compare_names(a, b);

    return order ? order : ORDER(a->order, b->order);
}

static void report_duplicates(struct rendering *rendering, const struct application *first,
                              size_t count)
{
    const struct document *last = first[count - 1].set;
    struct err err;

    if (last == first->set && first->files && first[1].files)
        err_write(&err,
                  "duplicate name: %zu rows give an Application named \"%s\": one%s, and one%s",
                  count, first->name, first->files, first[1].files);
    else if (last == first->set)
        err_write(&err, "duplicate name: %zu rows give an Application named \"%s\"", count,
                  first->name);
    else
        err_write(&err,
                  "duplicate name: the set %s (%s:%zu) also gives an Application named \"%s\"",
                  json_text_at(first->set->object, "metadata", "name"), first->set->file->name,
                  first->set->line, first->name);
    add_error(rendering, last, &err);
}

/* Every Application of a name that several have is left out. */
static void print_applications(struct rendering *rendering)
{
    struct application *items = rendering->applications.items;
    size_t count = rendering->applications.count;
    const char *separator = "";

    if (count > 0)
        qsort(items, count, sizeof(*items), compare_applications);
    fputs(rendering->format->opening, stdout);
    for (size_t i = 0, end = 0; i < count; i = end) {
        while (end < count && compare_names(&items[i], &items[end]) == 0)
            end++;
        if (end - i > 1) {
            report_duplicates(rendering, &items[i], end - i);
        } else if (items[i].is_valid) {
            fputs(separator, stdout);
            (void)fwrite(items[i].text.ptr, 1, items[i].text.len, stdout);
            separator = rendering->format->separator;
        }
    }
    fputs(rendering->format->closing, stdout);
}

static void rendering_free(struct rendering *rendering)
{
    free(rendering->applications.items);
    arena_free(&rendering->arena);
    buf_free(&rendering->text);
    preview_close(rendering->preview);
    local_repos_free(&rendering->repos);
}

static enum exit_code render(struct settings *settings)
{
    CLEANUP(documents_free) struct documents documents = { 0 };
    CLEANUP(rendering_free)
    struct rendering rendering = { .format = find_format(settings->output) };
    struct err err;

    json_blocks_reuse();
    if (!settings->arguments[0]) {
        err_write(&err, "name a file, a folder, or - for standard input");
        return command_misused(&render_command, &err);
    }
    if (config_file_apply(settings, &render_command, &err) < 0 ||
        local_repos_read(&rendering.repos, settings, &err) < 0 ||
        loader_add_paths(&documents, settings, settings->arguments, &err) < 0)
        return command_failed(&err);
    documents_report_problems(&documents);
    if (documents_unreadable(&documents) && documents.sets.count == 0)
        return EXIT_USAGE;
    if ((!settings->allow_empty && documents_require_set(&documents, &err) < 0) ||
        preview_open(settings, &documents, &rendering.repos, SIDE_NEW, &rendering.preview, &err) <
            0)
        return command_failed(&err);

    add_sets(&rendering, &documents.sets);
    local_repos_report_mistakes(&rendering.repos);
    print_applications(&rendering);
    if (documents_unreadable(&documents))
        return EXIT_USAGE;
    return rendering.errors > 0 ? EXIT_FAULT : EXIT_OK;
}

static const struct flag output_flags[] = {
    { "output", SETS(text, output),
      "Applications as YAML, as one JSON List or by name; or each row's parameters as a line of "
      "JSON",
      .letter = 'o', .initial = "yaml", .choices = "yaml|json|name|params" },
    { 0 },
};

static const struct flag_group *const groups[] = {
    &(const struct flag_group){ "Output", .flags = output_flags },
    &preview_flags,
    &live_flags,
    &generator_flags,
    &connection_flags,
    NULL,
};

static const struct example examples[] = {
    { "One set, with the cluster Secrets that it reads", PROGRAM " render set.yaml clusters.yaml" },
    { "The names that a folder gives, with the clusters that Argo CD has now",
      PROGRAM " render --live -o name appsets/" },
    { "A git generator on a working tree, before it is pushed",
      PROGRAM " render --repo https://github.com/example/apps.git=. set.yaml" },
    { "The parameters of the sets in a Helm chart",
      "helm template ./chart | " PROGRAM " render -o params -" },
    { 0 },
};

const struct command render_command = {
    .name = "render",
    .arguments = "PATH...",
    .summary = "Print the Applications that ApplicationSets give",
    .description = "A PATH is a file, a folder, or - for standard input: YAML or JSON, many "
                   "documents, or a List. Beside the sets it may hold the Secrets and ConfigMaps "
                   "that they read. The exit code is 1 if a set has a fault, and 2 if the usage is "
                   "wrong, a file cannot be read or there is no set.",
    .flags = groups,
    .examples = examples,
    .run = render,
};
