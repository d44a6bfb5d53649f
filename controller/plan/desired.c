#include "controller/plan/desired.h"

#include "controller/annotations.h"
#include "controller/cache/app.h"
#include "controller/plan/policy.h"
#include "controller/rollout/strategy.h"
#include "support/budget.h"
#include "support/map.h"
#include "template/application/application.h"
#include "template/origin.h"

enum {
    LISTED_ROW_FAILURES = 5,
    LISTED_FILES = 5,
    USUAL_TEXT_BYTES = 1000, /* a buffer that starts with these seldom has to grow */
    MAX_OBJECT_KIB = 1536,   /* etcd's default --max-request-bytes */
    BYTES_OF_SERVER = 2048,  /* the owner, uid and times, and the key, which etcd gets thrice */
    BYTES_BESIDE_TEXT = 640, /* of one Application: here, in its plan entry and in the cache */
};

struct builder {
    struct desired_apps *desired_apps;
    struct expansion *expansion;
    const char *namespace;
    struct strategy strategy;
    bool continues_on_error;
    bool is_only_pass;
    struct map reusable; /* of struct desired, by fingerprint */
    struct buf failures;
};

struct desired *desired_ref(struct desired *desired)
{
    desired->refs++;
    return desired;
}

void desired_unref(struct desired *desired)
{
    if (!desired || --desired->refs > 0)
        return;
    compressed_unref(desired->spec);
    compressed_unref(desired->metadata);
    interned_unref(desired->operation);
    json_decref(desired->problems);
    interned_unref(desired->name_fault);
    free(desired);
}

static size_t text_size(const struct desired *desired)
{
    return compressed_len(desired->spec) + compressed_len(desired->metadata) +
           interned_str(desired->operation).len + strlen(desired->key);
}

int desired_check_size(const struct desired *desired, struct err *err)
{
    size_t kib = (text_size(desired) + BYTES_OF_SERVER + 1023) >> 10;

    if (kib > MAX_OBJECT_KIB)
        return err_set(err, "is %zu KiB, more than the %d KiB that the API server stores", kib,
                       MAX_OBJECT_KIB);
    return 0;
}

struct interned *interned_of_json(const json_t *json)
{
    autobuf text = { 0 };

    buf_reserve(&text, USUAL_TEXT_BYTES);
    json_write(&text, json);
    return interned_of(buf_str(&text));
}

static struct compressed *spec_text(const json_t *spec, struct compressed *similar)
{
    autobuf text = { 0 };

    buf_reserve(&text, USUAL_TEXT_BYTES);
    json_write(&text, spec);
    return compressed_of(buf_str(&text), similar);
}

static struct compressed *metadata_text(const json_t *metadata, struct compressed *similar)
{
    static const char *const keys[] = { "annotations", "finalizers", "labels" };
    size_t ends[COUNT(keys)];
    autobuf parts = { 0 };
    autobuf text = { 0 };

    buf_reserve(&parts, USUAL_TEXT_BYTES);
    buf_reserve(&text, USUAL_TEXT_BYTES);
    for (size_t i = 0; i < COUNT(keys); i++) {
        const json_t *part = json_at(metadata, keys[i]);

        if (part)
            json_write(&parts, part);
        ends[i] = parts.len;
    }

    struct str all = buf_str(&parts);
    write_owned_metadata(&text, str_slice(all, 0, ends[0]), str_slice(all, ends[0], ends[1]),
                         str_slice(all, ends[1], ends[2]));
    return compressed_of(buf_str(&text), similar);
}

/* A rollout starts the syncs, so Argo CD must not. Returns the new spec. */
static json_t *without_automation(const json_t *spec, bool *prunes)
{
    json_t *copy = json_deep_copy(spec);
    json_t *automated = json_at(copy, "syncPolicy", "automated");

    *prunes =
        !json_is_false(json_at(automated, "enabled")) && json_is_true(json_at(automated, "prune"));
    json_object_set_new(automated, "enabled", json_false());
    return copy;
}

/* Appends one of the strings that follow `key`, and returns where it starts. */
static size_t add_string(struct buf *strings, const json_t *value)
{
    size_t start = strings->len;
    struct str text = json_str(value);

    /* A NUL would cut a name short, and so make it another, valid one. */
    for (size_t i = 0; i < text.len; i++)
        buf_add_char(strings, (char)(text.ptr[i] ? text.ptr[i] : '?'));
    buf_add_char(strings, '\0');
    return start;
}

static struct desired *desired_create(const struct builder *builder, const json_t *application,
                                      struct value row)
{
    const json_t *metadata = json_at(application, "metadata");
    const json_t *operation = json_at(application, "operation");
    const struct desired_apps *so_far = builder->desired_apps;
    const struct desired *similar =
        so_far->count && !builder->is_only_pass ? so_far->items[so_far->count - 1] : NULL;
    json_auto_t *spec = json_share(json_at(application, "spec"));
    autobuf strings = { 0 };

    buf_add_text(&strings, builder->namespace);
    buf_add_char(&strings, '/');

    size_t name = add_string(&strings, json_at(metadata, "name"));
    size_t project = add_string(&strings, json_at(spec, "project"));
    size_t server = add_string(&strings, json_at(spec, "destination", "server"));
    size_t cluster_name = add_string(&strings, json_at(spec, "destination", "name"));
    size_t files = strings.len;

    origin_write_files(&strings, row);
    buf_add_char(&strings, '\0');

    struct desired *desired = xcalloc(1, sizeof(*desired) + strings.len);

    atomic_init(&desired->refs, 1);
    memcpy(desired->key, strings.data, strings.len);
    desired->name = desired->key + name;
    desired->project = desired->key + project;
    desired->server = desired->key + server;
    desired->cluster_name = desired->key + cluster_name;
    desired->files = desired->key + files;
    desired->step = strategy_step_of(&builder->strategy, json_at(metadata, "labels"));
    if (builder->strategy.rolls) {
        json_t *manual = without_automation(spec, &desired->prunes);

        json_decref(spec);
        spec = manual;
    }
    desired->spec = spec_text(spec, similar ? similar->spec : NULL);
    desired->metadata = metadata_text(metadata, similar ? similar->metadata : NULL);
    desired->operation = operation ? interned_of_json(operation) : NULL;
    desired->digest = digest_join(desired->spec->digest, desired->metadata->digest);
    return desired;
}

/* Its texts count at their full length, as they may not compress. */
static uint32_t footprint(const struct desired *desired)
{
    size_t bytes = BYTES_BESIDE_TEXT + text_size(desired) + strlen(desired->project) +
                   strlen(desired->server) + strlen(desired->cluster_name) +
                   strlen(desired->files) + interned_str(desired->name_fault).len +
                   (desired->problems ? json_footprint(desired->problems) : 0);

    return MIN(bytes, UINT32_MAX);
}

/* Steals `desired`. Past the budget, the pass is stopped before its next row. */
static void keep(struct desired_apps *desired_apps, struct desired *desired)
{
    budget_charge(desired->bytes);
    desired_apps->bytes += desired->bytes;
    VECTOR_PUSH(desired_apps, desired);
}

static struct interned *find_name_fault(const struct expansion *expansion, size_t row,
                                        const char *name)
{
    struct err err;

    if (application_check_name(str_of(name), &err) == 0)
        return NULL;
    expansion_wrap(expansion, row, &err);
    return interned_of(str_of(err.text));
}

static int add_row(struct builder *builder, size_t row, struct err *err)
{
    struct digest fingerprint = builder->is_only_pass
                                    ? (struct digest){ 0 }
                                    : expansion_fingerprint(builder->expansion, row);
    struct desired *desired = map_get(&builder->reusable, digest_str(&fingerprint));
    json_auto_t *application = NULL;

    if (desired) {
        keep(builder->desired_apps, desired_ref(desired));
        return 0;
    }
    if (expansion_render(builder->expansion, row, &application, err) < 0)
        return -1;
    desired = desired_create(builder, application, expansion_row(builder->expansion, row));
    desired->problems = json_share(expansion_problems(builder->expansion));
    desired->name_fault = find_name_fault(builder->expansion, row, desired->name);
    /* The messages of problems name the row's position, which the fingerprint does not cover. */
    desired->is_repeatable = !desired->problems && !desired->name_fault &&
                             expansion_is_repeatable(builder->expansion, row);
    desired->fingerprint = builder->is_only_pass && !desired->is_repeatable
                               ? expansion_fingerprint(builder->expansion, row)
                               : fingerprint;
    desired->generator = expansion_generator_name(builder->expansion, row);
    desired->bytes = footprint(desired);
    keep(builder->desired_apps, desired);
    return 0;
}

static int compare_desired(const void *a, const void *b)
{
    return strcmp((*(struct desired *const *)a)->name, (*(struct desired *const *)b)->name);
}

static int add_rows(struct builder *builder, const bool *cancelled, struct err *err)
{
    struct desired_apps *desired_apps = builder->desired_apps;

    for (size_t row = 0; row < expansion_count(builder->expansion); row++) {
        if (cancelled && __atomic_load_n(cancelled, __ATOMIC_RELAXED))
            return err_set(err, "cancelled");
        if (add_row(builder, row, err) == 0)
            continue;
        if (!builder->continues_on_error)
            return -1;
        if (++desired_apps->failed_rows <= LISTED_ROW_FAILURES)
            buf_format(&builder->failures, "%s%s", builder->failures.len ? "; " : "", err->text);
    }
    if (desired_apps->failed_rows > LISTED_ROW_FAILURES)
        buf_format(&builder->failures, "; and %zu more",
                   desired_apps->failed_rows - LISTED_ROW_FAILURES);
    if (desired_apps->failed_rows)
        desired_apps->row_failures = buf_take(&builder->failures);
    if (desired_apps->count)
        qsort(desired_apps->items, desired_apps->count, sizeof(void *), compare_desired);
    return 0;
}

static void offer_earlier(struct builder *builder, const struct desired_apps *earlier)
{
    if (!earlier || !digest_equal(earlier->basis, builder->desired_apps->basis))
        return;
    for (size_t i = 0; i < earlier->count; i++)
        if (earlier->items[i]->is_repeatable)
            map_put(&builder->reusable, digest_str(&earlier->items[i]->fingerprint),
                    earlier->items[i]);
}

/* Whether each row of one entry of a list of generators stands for a pull request. */
static bool gives_pull_requests(const json_t *entry)
{
    const json_t *factors = json_at(entry, "matrix", "generators");
    const json_t *merged = json_at(entry, "merge", "generators");

    if (json_object_size(entry) != (json_at(entry, "selector") ? 2 : 1))
        return false;
    for (size_t i = 0; i < json_array_size(factors); i++)
        if (gives_pull_requests(json_array_get(factors, i)))
            return true;
    return json_at(entry, "pullRequest") || gives_pull_requests(json_array_get(merged, 0));
}

static void read_spec(struct desired_apps *desired_apps, const json_t *spec)
{
    const json_t *generators = json_at(spec, "generators");
    autobuf text = { 0 };

    json_write(&text, spec);
    desired_apps->spec_digest = digest_of(buf_str(&text));
    desired_apps->preserves_resources =
        json_is_true(json_at(spec, "syncPolicy", "preserveResourcesOnDeletion")) &&
        str_find(buf_str(&text), STR(RESOURCES_FINALIZER)) < 0;
    desired_apps->is_preview = json_array_size(generators) > 0;
    for (size_t i = 0; i < json_array_size(generators); i++)
        desired_apps->is_preview &= gives_pull_requests(json_array_get(generators, i));
}

static void builder_free(struct builder *builder)
{
    expansion_close(builder->expansion);
    desired_apps_unref(builder->desired_apps);
    strategy_free(&builder->strategy);
    map_free(&builder->reusable);
    buf_free(&builder->failures);
}

int desired_apps_build(const struct desired_source *source, struct desired_apps **out,
                       enum pass_stage *stage, struct err *err)
{
    const json_t *set = source->expansion.set;
    const json_t *strategy = json_at(set, "spec", "strategy");
    struct expansion_source expansion = source->expansion;
    CLEANUP(builder_free)
    struct builder builder = {
        .desired_apps = desired_apps_ref(xcalloc(1, sizeof(struct desired_apps))),
        .namespace = json_text_at(set, "metadata", "namespace"),
        .is_only_pass = source->is_only_pass,
    };

    *stage = PASS_GENERATING;
    if (set_policy_read_on_error(set, &builder.continues_on_error, err) < 0)
        return -1;
    expansion.warnings = &builder.desired_apps->warnings;
    if (expansion_open(&expansion, &builder.expansion, err) < 0)
        return -1;

    *stage = PASS_RENDERING;
    strategy_read(&builder.strategy, strategy, source->progressive_syncs);
    builder.desired_apps->basis = digest_of_json(strategy);
    read_spec(builder.desired_apps, json_at(set, "spec"));
    offer_earlier(&builder, source->earlier);
    if (add_rows(&builder, expansion.cancelled, err) < 0)
        return -1;
    builder.desired_apps->is_repeatable =
        !builder.desired_apps->failed_rows && expansion_is_pure(builder.expansion);
    expansion_close(STEAL(builder.expansion));
    *out = STEAL(builder.desired_apps);
    return 0;
}

struct desired_apps *desired_apps_ref(struct desired_apps *desired_apps)
{
    desired_apps->refs++;
    return desired_apps;
}

void desired_apps_unref(struct desired_apps *desired_apps)
{
    if (!desired_apps || --desired_apps->refs > 0)
        return;
    for (size_t i = 0; i < desired_apps->count; i++)
        desired_unref(desired_apps->items[i]);
    free(desired_apps->items);
    free(desired_apps->row_failures);
    warnings_free(&desired_apps->warnings);
    free(desired_apps);
}

static int compare_name(const void *name, const void *item)
{
    return strcmp(name, (*(struct desired *const *)item)->name);
}

void desired_apps_write_files(struct buf *out, const struct desired_apps *desired_apps,
                              const char *name)
{
    struct desired **items = desired_apps->items;
    struct desired **at = bsearch(name, items, desired_apps->count, sizeof(void *), compare_name);

    while (at && at > items && strcmp(at[-1]->name, name) == 0)
        at--;
    for (size_t listed = 0; at && at < items + desired_apps->count && listed < LISTED_FILES &&
                            strcmp((*at)->name, name) == 0;
         at++) {
        if (*(*at)->files)
            buf_format(out, "%s one%s", listed++ ? "," : ":", (*at)->files);
    }
}

bool desired_apps_has(const struct desired_apps *desired_apps, const char *name)
{
    return desired_apps->count &&
           bsearch(name, desired_apps->items, desired_apps->count, sizeof(void *), compare_name);
}
