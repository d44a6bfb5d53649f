#include "controller/plan/compose.h"

#include <inttypes.h>

#include "controller/plan/dependencies.h"
#include "controller/plan/examine.h"
#include "controller/rollout/operation.h"

void app_request_free(struct app_request *request)
{
    json_decref(request->body);
    free(request->receiver);
    *request = (struct app_request){ 0 };
}

/* The uid keeps a request off a namesake, and the version off an Application that has changed. */
static void add_preconditions(json_t *object, const struct cached_app *live, bool with_version)
{
    json_object_set_new(object, "uid", json_from_str(interned_str(live->uid)));
    if (with_version && live->version)
        json_object_set_new(object, "resourceVersion", json_sprintf("%" PRIu64, live->version));
}

/* ---- Creates and updates ---- */

static unsigned rollout_writes(const struct planner *planner, const struct plan_entry *entry,
                               const struct cached_app *live)
{
    unsigned writes = rollout_writes_due(entry->progress, live);

    /* If the live spec changed after planning, repair it but start no sync: the rollout has not
     * checked this spec. */
    if (planner->plan->rollout_is_outdated ||
        (entry->difference == DIFFERENCE_SPEC && !entry->is_held_for_takeover))
        writes &= ~(unsigned)ROLLOUT_SYNC;
    return writes;
}

/* A list is replaced whole and a map may be removed whole, so what the cache says of them must
 * still be true. */
static bool needs_version(const struct set_policy *policy, const struct app_request *request)
{
    const json_t *metadata = json_at(request->body, "metadata");

    return json_at(metadata, "finalizers") || json_at(metadata, "ownerReferences") ||
           json_is_null(json_at(metadata, "annotations")) ||
           json_is_null(json_at(metadata, "labels")) ||
           request->rollout & ~(unsigned)ROLLOUT_REFRESH || json_array_size(policy->ignored) > 0;
}

static int add_template_operation(json_t *body, const struct desired *desired, struct err *err)
{
    json_t *operation = NULL;

    if (!desired->operation)
        return 0;
    if (json_parse(interned_str(desired->operation), &operation, err) < 0)
        return err_wrap(err, "operation");
    return json_object_set_new(body, "operation", operation);
}

static int compose_update(const struct planner *planner, const struct plan_entry *entry,
                          const struct cached_app *live, struct change change,
                          struct app_request *request, struct err *err)
{
    const json_t *after = entry->is_held_for_takeover ? change.before : change.after;
    json_t *patch = merge_patch_between(change.before, after);
    unsigned rollout = rollout_writes(planner, entry, live);

    if (!patch && !rollout)
        return 0;
    *request = (struct app_request){ .verb = VERB_UPDATE,
                                     .body = patch ? patch : json_object(),
                                     .adopts = planner_would_adopt(planner, live),
                                     .changes_app = patch != NULL,
                                     .rollout = rollout };
    if (patch && add_template_operation(patch, entry->desired, err) < 0)
        return -1;
    if (rollout)
        rollout_add_writes(request->body, entry->progress, live,
                           &(struct rollout_request){ rollout, json_at(after, "spec"),
                                                      entry->desired->prunes, planner->now_unix });
    add_preconditions(json_ensure_object(request->body, "metadata"), live,
                      needs_version(planner->policy, request));
    return 0;
}

int compose_write(const struct planner *planner, struct plan_entry *entry,
                  struct app_request *request, struct err *err)
{
    const struct cached_app *live = examine(planner, entry);
    autochange change = { 0 };

    if (entry->action != ACTION_CREATE && entry->action != ACTION_UPDATE)
        return 0;
    if (examine_change(planner, entry, live, &change, err) < 0)
        return -1;
    if (live)
        return compose_update(planner, entry, live, change, request, err);
    *request = (struct app_request){ .verb = VERB_CREATE,
                                     .body = json_incref(change.after),
                                     .changes_app = true };
    return add_template_operation(request->body, entry->desired, err);
}

/* ---- Deletions and owners ---- */

static void append_items(json_t *out, struct str list, bool (*goes)(struct str item))
{
    struct json_scan scan = json_scan_start(list);
    struct str item = { 0 };
    struct err err;

    while (json_scan_item(&scan, &item)) {
        json_t *kept = NULL;

        if (!(goes && goes(item)) && json_parse(item, &kept, &err) == 0)
            json_array_append_new(out, kept);
    }
}

/* A patch that leaves the items of a metadata list for which `goes` is false. */
static json_t *patch_without(const struct cached_app *live, const char *field, struct str list,
                             bool (*goes)(struct str item))
{
    json_t *metadata = json_pack("{s[]}", field);

    append_items(json_at(metadata, field), list, goes);
    add_preconditions(metadata, live, true);
    return json_pack("{so}", "metadata", metadata);
}

static json_t *patch_without_controller(const struct cached_app *live)
{
    return patch_without(live, "ownerReferences", interned_str(live->owners), owner_is_controller);
}

static bool is_cascading(struct str finalizer)
{
    return is_resources_finalizer(json_scan_unquote(finalizer));
}

void compose_deletion(const struct planner *planner, const struct plan_entry *entry,
                      enum deletion_kind kind, struct app_request *request)
{
    const struct cached_app *live = app_cache_get(planner->cache, entry->key);

    if (deletion_blockers(&planner->facts, entry, live, kind))
        return;
    request->deletion = kind;
    if (kind == DELETION_HAND_OVER) {
        const struct set_policy *receiver =
            ownership_receiver(planner->ownership, entry->key)->claimant->policy;

        request->verb = VERB_HAND_OVER;
        request->receiver = xstrdup(receiver->name);
        request->body = patch_without_controller(live);
        append_items(json_at(request->body, "metadata", "ownerReferences"),
                     interned_str(receiver->owners), NULL);
        return;
    }
    request->strip = deletion_strips(&planner->facts, live);
    if (request->strip != STRIP_NOTHING) {
        autobuf scratch = { 0 };
        struct str metadata = compressed_str(live->metadata, &scratch);

        request->verb = VERB_STRIP_FINALIZER;
        request->body =
            patch_without(live, "finalizers", json_scan_at(metadata, "finalizers"), is_cascading);
        return;
    }
    request->verb = VERB_DELETE;
    request->body =
        json_pack("{sssss{}}", "apiVersion", "v1", "kind", "DeleteOptions", "preconditions");
    add_preconditions(json_at(request->body, "preconditions"), live, true);
}

void compose_release(const struct planner *planner, const struct plan_entry *entry,
                     struct app_request *request)
{
    const struct cached_app *live = planner_owned_app(planner, entry);

    if (live)
        *request =
            (struct app_request){ .verb = VERB_RELEASE, .body = patch_without_controller(live) };
}

/* What the gate allows may have become another request since this one was composed. */
static bool is_same_deletion(const struct planner *planner, const struct cached_app *live,
                             const struct app_request *request)
{
    if (request->verb != VERB_HAND_OVER)
        return deletion_strips(&planner->facts, live) == request->strip;
    return strcmp(ownership_receiver(planner->ownership, live->key)->claimant->policy->name,
                  request->receiver) == 0;
}

bool compose_is_allowed(const struct planner *planner, const struct plan_entry *entry,
                        const struct app_request *request)
{
    const struct cached_app *live = app_cache_get(planner->cache, entry->key);

    if (request->deletion)
        return !deletion_blockers(&planner->facts, entry, live, request->deletion) &&
               is_same_deletion(planner, live, request);
    /* An Application may have no owner because its set is being deleted with --cascade=orphan. */
    if (request->adopts && !planner->facts.is_confirmed)
        return false;
    if (request->rollout & ROLLOUT_SYNC &&
        (planner->plan->rollout_is_outdated || !planner->facts.watches_are_current))
        return false;
    if ((request->verb == VERB_CREATE || request->rollout & ROLLOUT_SYNC) && entry->desired &&
        dependencies_explain_wait(planner, entry->desired))
        return false;
    return planner->facts.is_synced && !(request->verb == VERB_UPDATE && live && live->suspended);
}
