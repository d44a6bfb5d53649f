#include "controller/cache/app.h"

#include <ctype.h>

#include "controller/annotations.h"
#include "support/clock.h"
#include "template/application/application.h"

struct cached_app *cached_app_create(const struct object_fields *object, bool with_report)
{
    autobuf key = { 0 };

    object_key(&key, object);

    struct cached_app *live = xcalloc(1, sizeof(*live) + key.len + 1);
    memcpy(live->key, key.data, key.len);
    live->name = live->key + object->namespace.len + 1;
    interned_update(&live->uid, object->uid);
    if (with_report)
        live->report = xcalloc(1, sizeof(*live->report));
    timestamp_parse(object->created, &live->created_at);
    return live;
}

void cached_app_free(struct cached_app *live)
{
    interned_unref(live->uid);
    compressed_unref(live->spec);
    compressed_unref(live->metadata);
    interned_unref(live->owners);
    if (live->report)
        sync_report_free(live->report);
    free(live->report);
    free(live);
}

bool owner_is_controller(struct str reference)
{
    return str_is(json_scan_at(reference, "controller"), "true");
}

struct str controller_among(struct str owners)
{
    struct json_scan scan = json_scan_start(owners);
    struct str reference = { 0 };

    while (json_scan_item(&scan, &reference))
        if (owner_is_controller(reference))
            return reference;
    return STR("");
}

struct str cached_app_controller(const struct cached_app *live)
{
    return controller_among(interned_str(live->owners));
}

bool cached_app_has_controller_in(const struct cached_app *live, const struct interned *owners)
{
    struct json_scan scan = json_scan_start(interned_str(owners));
    struct str owner = { 0 };

    return live->owners == owners || (json_scan_item(&scan, &owner) &&
                                      str_equal(json_scan_at(owner, "uid"),
                                                json_scan_at(cached_app_controller(live), "uid")));
}

struct str owner_set_name(struct str reference)
{
    struct str api_version = { 0 };
    struct str kind = { 0 };
    struct str name = { 0 };

    json_scan_pick(reference, { "apiVersion", &api_version }, { "kind", &kind }, { "name", &name });
    if (!str_is(api_version, "\"" ARGO_API_VERSION "\"") || !str_is(kind, "\"ApplicationSet\""))
        return STR("");
    return json_scan_unquote(name);
}

void write_owned_metadata(struct buf *out, struct str annotations, struct str finalizers,
                          struct str labels)
{
    const struct str none = STR("");

    /* Two bytes are an empty list or map, which counts as absent. */
    buf_add_char(out, '{');
    json_write_member(out, "annotations", annotations.len > 2 ? annotations : none);
    json_write_member(out, "finalizers", finalizers.len > 2 ? finalizers : none);
    json_write_member(out, "labels", labels.len > 2 ? labels : none);
    buf_add_char(out, '}');
}

bool is_resources_finalizer(struct str finalizer)
{
    return str_is(finalizer, RESOURCES_FINALIZER) ||
           str_is(finalizer, RESOURCES_FINALIZER "/foreground") ||
           str_is(finalizer, RESOURCES_FINALIZER "/background");
}

bool cached_app_cascades(const struct cached_app *live)
{
    autobuf scratch = { 0 };
    struct json_scan scan =
        json_scan_start(json_scan_at(compressed_str(live->metadata, &scratch), "finalizers"));
    struct str finalizer = { 0 };

    while (json_scan_item(&scan, &finalizer))
        if (is_resources_finalizer(json_scan_unquote(finalizer)))
            return true;
    return false;
}

/* Keeps a status word, such as "Healthy"; true if that is a change. */
static bool update_word(char *slot, size_t size, struct str quoted)
{
    struct str word = json_scan_unquote(quoted);

    for (size_t i = 0; i < word.len; i++)
        if (i + 1 == size || !isalpha((unsigned char)word.ptr[i]))
            word = STR("Unknown");
    if (str_is(word, slot))
        return false;
    snprintf(slot, size, "%.*s", STR_ARG(word));
    return true;
}

static unsigned update_status(struct cached_app *live, const struct object_fields *object)
{
    struct app_status_fields status = { 0 };
    struct str history = { 0 };
    unsigned changes = 0;

    json_scan_pick(object->status, { "sync", &status.sync }, { "health", &status.health },
                   { "history", &history }, { "conditions", &status.conditions },
                   { "operationState", &status.operation_state },
                   { "reconciledAt", &status.reconciled_at });
    if (update_word(live->sync, sizeof(live->sync), json_scan_at(status.sync, "status")))
        changes |= APP_SUMMARY;
    if (update_word(live->health, sizeof(live->health), json_scan_at(status.health, "status")))
        changes |= APP_SUMMARY;
    if (!live->has_synced && (history.len > sizeof("null") || strcmp(live->sync, "Synced") == 0)) {
        live->has_synced = true;
        changes |= APP_FIRST_SYNC;
    }
    if (live->report && sync_report_update(live->report, object, &status))
        changes |= APP_REPORT;
    return changes;
}

unsigned cached_app_update(struct cached_app *live, const struct object_fields *object,
                           const struct cached_app *similar)
{
    unsigned changes = update_status(live, object);
    autobuf metadata = { 0 };

    write_owned_metadata(&metadata, object->annotations, object->finalizers, object->labels);
    if (compressed_update(&live->metadata, buf_str(&metadata), similar->metadata)) {
        struct str suspend =
            json_scan_unquote(json_scan_at(object->annotations, SUSPEND_ANNOTATION));

        /* A guard with a mistyped value must not be taken for no guard. */
        live->suspended = suspend.len && !str_equal_fold(suspend, STR("false"));
        changes |= APP_OWNED_FIELDS;
    }
    if (compressed_update(&live->spec, object->spec, similar->spec))
        changes |= APP_OWNED_FIELDS;
    if (interned_update(&live->owners, object->owners)) {
        live->has_controller = cached_app_controller(live).len > 0;
        changes |= APP_OWNED_FIELDS | APP_OWNER;
    }
    live->shows_deletion = str_has_prefix(object->deleted, STR("\""));
    if (!live->terminating && live->shows_deletion) {
        live->terminating = true;
        changes |= APP_OWNED_FIELDS;
    }

    live->version = object->version;
    if (changes & APP_OWNED_FIELDS) {
        live->owned_version = live->version;
        live->owned_changes++;
    }
    return changes;
}

static int compare_apps(const void *a, const void *b)
{
    return strcmp((*(struct cached_app *const *)a)->name, (*(struct cached_app *const *)b)->name);
}

void cached_apps_sort(struct cached_app **apps, size_t count)
{
    if (count)
        qsort(apps, count, sizeof(void *), compare_apps);
}
