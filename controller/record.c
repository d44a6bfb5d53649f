#include "controller/record.h"

#include "controller/plan/annotations.h"
#include "inputs/objects.h"
#include "template/application/application.h"

/* Those that change nothing about the Applications that a set wants. */
static bool only_guards(struct str annotation)
{
    static const char *const guards[] = {
        SUSPEND_ANNOTATION,          MAX_DELETIONS_ANNOTATION, APPROVE_DELETIONS_ANNOTATION,
        RECENT_DELETIONS_ANNOTATION, ADDITIONS_ANNOTATION,
    };

    for (size_t i = 0; i < COUNT(guards); i++)
        if (str_is(annotation, guards[i]))
            return true;
    return false;
}

static unsigned update_annotations(struct record *record, const struct envelope *envelope)
{
    struct json_scan scan = json_scan_start(envelope->annotations);
    autobuf steering = { 0 };
    autobuf defining = { 0 };
    autobuf applied = { 0 };
    struct str key = { 0 };
    struct str value = { 0 };
    unsigned changes = 0;

    buf_format(&applied, "%.*s %.*s ", STR_ARG(envelope->uid), STR_ARG(envelope->generation));
    record->has_annotations = false;
    while (json_scan_member(&scan, &key, &value)) {
        record->has_annotations = true;
        if (str_is(key, LAST_APPLIED_ANNOTATION))
            buf_add(&applied, value);
        if (!str_has_prefix(key, STR("appsetd/")))
            continue;
        buf_format(&steering, "%c\"%.*s\":%.*s", steering.len ? ',' : '{', STR_ARG(key),
                   STR_ARG(value));
        if (!only_guards(key))
            buf_format(&defining, "%.*s%.*s", STR_ARG(key), STR_ARG(value));
    }
    if (steering.len)
        buf_add_char(&steering, '}');

    struct digest definition =
        digest_join(digest_of(envelope->spec), digest_of(buf_str(&defining)));
    struct digest application = digest_of(buf_str(&applied));
    if (!digest_equal(definition, record->definition))
        changes |= RECORD_DEFINITION;
    if (blob_update(&record->annotations, buf_str(&steering)) ||
        !digest_equal(application, record->applied))
        changes |= RECORD_METADATA;
    record->definition = definition;
    record->applied = application;
    return changes;
}

unsigned record_update(struct record *record, const struct envelope *envelope)
{
    unsigned changes = update_annotations(record, envelope);
    bool terminating = str_has_prefix(envelope->deleted, STR("\""));
    struct digest status = digest_of(envelope->status);
    struct str refresh = json_scan_at(envelope->annotations, REFRESH_ANNOTATION);

    if (blob_update(&record->refresh, refresh))
        changes |= RECORD_REFRESH;
    if (blob_update(&record->finalizers, envelope->finalizers) ||
        terminating != record->terminating)
        changes |= RECORD_METADATA;
    if (!digest_equal(status, record->status))
        changes |= RECORD_STATUS;
    blob_update(&record->uid, envelope->uid);
    blob_update(&record->spec, envelope->spec);
    blob_update(&record->labels, envelope->labels);
    blob_update(&record->conditions, json_scan_at(envelope->status, "conditions"));
    record->version = envelope->version;
    record->terminating = terminating;
    record->status = status;
    return changes;
}

void record_free(struct record *record)
{
    blob_drop(record->uid);
    blob_drop(record->spec);
    blob_drop(record->annotations);
    blob_drop(record->refresh);
    blob_drop(record->finalizers);
    blob_drop(record->labels);
    blob_drop(record->conditions);
    *record = (struct record){ 0 };
}

struct str record_annotation(const struct record *record, const char *name)
{
    return json_scan_at(blob_str(record->annotations), name);
}

bool record_has_finalizer(const struct record *record, const char *name)
{
    struct json_scan scan = json_scan_start(blob_str(record->finalizers));
    struct str finalizer = { 0 };

    while (json_scan_item(&scan, &finalizer))
        if (str_is(json_scan_unquote(finalizer), name))
            return true;
    return false;
}

void record_write(struct buf *out, const struct record *record, const char *key)
{
    buf_format(out,
               "{\"apiVersion\":\"" ARGO_API_VERSION "\",\"kind\":\"ApplicationSet\",\"metadata\":"
               "{\"name\":\"%s\",\"namespace\":\"%.*s\",\"uid\":\"%.*s\"",
               key_name(key), STR_ARG(key_namespace(key)), STR_ARG(blob_str(record->uid)));
    json_write_member(out, "annotations", blob_str(record->annotations));
    buf_add_char(out, '}');
    json_write_member(out, "spec", blob_str(record->spec));
    buf_add_char(out, '}');
}
