#include "cli/preview.h"

#include <sys/stat.h>

#include "cli/report.h"
#include "inputs/objects.h"
#include "kube/client.h"
#include "template/application/application.h"

#define OPENAPI_PATH "/openapi/v3/apis/" ARGO_API_VERSION

struct preview {
    const struct settings *settings;
    uv_loop_t loop;
    struct inputs_options options;
    json_t *objects;
    json_t *schema;
    bool has_asked_for_schema;
    char *unreachable; /* why that request got no reply */
    struct inputs *inputs;
    struct {
        struct reading **items;
        size_t count;
        size_t capacity;
    } readings;
};

static int check_local_repos(const char *const *repos, struct err *err)
{
    for (; repos && *repos; repos++) {
        const char *equals = strchr(*repos, '=');
        struct stat status;

        if (!equals || equals == *repos)
            return err_set(err, "--repo: expected URL=DIR");
        if (stat(equals + 1, &status) < 0 || !S_ISDIR(status.st_mode))
            return err_set(err, "--repo: \"%s\" is not a folder", equals + 1);
    }
    return 0;
}

/* Argo CD looks for clusters and repositories in its own namespace only. */
static void warn_if_misplaced(const struct document *document, const char *argo_namespace)
{
    const json_t *metadata = json_at(document->object, "metadata");
    const char *type = json_text_at(metadata, "labels", SECRET_TYPE_LABEL);
    const char *namespace = json_text_at(metadata, "namespace");

    if (*type && strcmp(type, "scm-creds") != 0 && strcmp(namespace, argo_namespace) != 0)
        report(SEVERITY_WARNING, document->file->name, document->line,
               "this %s Secret is not in Argo CD's namespace, %s; pass --namespace %s if Argo CD "
               "runs there",
               type, argo_namespace, namespace);
}

static json_t *objects_of(const struct documents *documents, const char *argo_namespace)
{
    json_t *objects = json_array();

    for (size_t i = 0; i < documents->others.count; i++) {
        warn_if_misplaced(&documents->others.items[i], argo_namespace);
        json_array_append(objects, documents->others.items[i].object);
    }
    return objects;
}

/* Without the schema, fields that only a newer Argo CD knows are dropped with a warning. */
static void on_schema(const struct kube_reply *reply, void *arg)
{
    struct preview *preview = arg;
    struct err err;

    if (reply->status == 0)
        preview->unreachable = xstrdup(reply->failure);
    else if (!reply->failure && application_schema_read(reply->body, &preview->schema, &err) < 0)
        report(SEVERITY_WARNING, NULL, 0, "the cluster's schema is unreadable: %s", err.text);
    preview->has_asked_for_schema = true;
}

static int connect_to_cluster(struct preview *preview, struct err *err)
{
    if (kube_open(&preview->loop, &preview->settings->kube, &preview->options.kube, err) < 0)
        return -1;
    report_progress(1, "the cluster's schema");
    kube_send(preview->options.kube, &(struct kube_request){ .path = OPENAPI_PATH }, on_schema,
              preview);
    while (!preview->has_asked_for_schema)
        uv_run(&preview->loop, UV_RUN_ONCE);
    report_progress(0, NULL);
    return preview->unreachable ? err_set(err, "%s", preview->unreachable) : 0;
}

int preview_open(const struct settings *settings, const struct documents *documents,
                 struct preview **out, struct err *err)
{
    if (check_local_repos(settings->inputs.local_repos, err) < 0)
        return -1;

    struct preview *preview = xcalloc(1, sizeof(*preview));
    int status = uv_loop_init(&preview->loop);
    if (status < 0) {
        free(preview);
        return err_set(err, "event loop: %s", uv_strerror(status));
    }
    preview->settings = settings;
    preview->objects = objects_of(documents, settings->kube.namespace);
    preview->options = settings->inputs;
    preview->options.argo_namespace = settings->kube.namespace;
    preview->options.files = preview->objects;
    preview->options.allow_local_git = true;
    preview->options.on_progress = report_progress;
    if (settings->live && connect_to_cluster(preview, err) < 0) {
        preview_close(preview);
        return err_wrap(err, "the cluster");
    }
    preview->inputs = inputs_open(&preview->loop, &preview->options);
    *out = preview;
    return 0;
}

void preview_close(struct preview *preview)
{
    if (!preview)
        return;
    for (size_t i = 0; i < preview->readings.count; i++)
        reading_close(preview->readings.items[i]);
    inputs_close(preview->inputs);
    kube_close(preview->options.kube);
    uv_run(&preview->loop, UV_RUN_DEFAULT);
    uv_loop_close(&preview->loop);
    free(preview->readings.items);
    free(preview->unreachable);
    json_decref(preview->schema);
    json_decref(preview->objects);
    free(preview);
}

struct kube *preview_kube(const struct preview *preview)
{
    return preview->options.kube;
}

int preview_expand(struct preview *preview, const json_t *set, struct warnings *warnings,
                   struct expansion **out, struct err *err)
{
    struct expansion_source source = {
        .set = set,
        .options = &preview->settings->controller.generators,
        .reading = reading_open(preview->inputs, &(struct reading_terms){ 0 }),
        .schema = preview->schema,
        .warnings = warnings,
    };

    VECTOR_PUSH(&preview->readings, source.reading);
    while (expansion_open(&source, out, err) < 0) {
        if (!reading_is_waiting(source.reading))
            return -1;
        warnings_free(warnings);
        reading_fetch_now(source.reading);
        report_progress(0, NULL);
    }
    return 0;
}
