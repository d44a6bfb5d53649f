/* policies.c: a set's metadata, and its settings for the controller, as the controller reads them.
 */
#include "cli/lint/review.h"
#include "controller/plan/annotations.h"
#include "controller/plan/rules.h"
#include "generators/variable_sources.h"
#include "support/suggest.h"
#include "template/application/application.h"
#include "template/helm/parameters.h"
#include "template/patch/patches.h"

static const char *const our_annotations[] = {
    SUSPEND_ANNOTATION,          MAX_DELETIONS_ANNOTATION,   APPROVE_DELETIONS_ANNOTATION,
    ON_ERROR_ANNOTATION,         HELM_PARAMETERS_ANNOTATION, VARIABLES_FROM_ANNOTATION,
    RECENT_DELETIONS_ANNOTATION, ADDITIONS_ANNOTATION,
};

/* ---- Annotations ---- */

static const char *nearest_annotation(const char *key)
{
    struct suggestion suggestion = { .word = str_of(key) };

    for (size_t i = 0; i < COUNT(our_annotations); i++)
        suggestion_offer(&suggestion, our_annotations[i]);
    return suggestion.best;
}

static bool has_config_map(const struct review *review, struct str name)
{
    const struct document_list *others = &review->linter->documents->others;
    const json_t *namespace = json_at(review->set.json, "metadata", "namespace");

    for (size_t i = 0; i < others->count; i++) {
        const json_t *object = others->items[i].object;

        if (strcmp(json_text_at(object, "kind"), "ConfigMap") == 0 &&
            str_equal(json_str(json_at(object, "metadata", "name")), name) &&
            json_same(json_at(object, "metadata", "namespace"), namespace))
            return true;
    }
    return false;
}

static int read_variable_sources(struct review *review, struct str sources, struct err *err)
{
    struct str source;
    struct str config_map;

    while (str_split(&sources, ',', &source)) {
        source = str_trim(source);
        if (str_is(source, "env")) {
            review->lacks_variables |= !review->linter->settings->controller.generators.allowed_env;
        } else if (source.len > 0) {
            if (variables_name_config_map(source, &config_map, err) < 0)
                return -1;
            review->lacks_variables |= !has_config_map(review, config_map);
        }
    }
    return 0;
}

/* Each is read alone, so that one fault does not hide another. */
static int read_annotation(struct review *review, struct spot annotation, struct err *err)
{
    json_auto_t *set =
        json_pack("{s{s{sO}}}", "metadata", "annotations", annotation.key, annotation.json);
    CLEANUP(rules_free) struct rules rules = { 0 };
    enum helm_carrying carrying;
    bool continues;

    if (strcmp(annotation.key, VARIABLES_FROM_ANNOTATION) == 0)
        return read_variable_sources(review, json_str(annotation.json), err);
    if (rules_read(&rules, set, &(struct controller_options){ 0 }, err) < 0 ||
        rules_read_on_error(set, &continues, err) < 0)
        return -1;
    return helm_carrying_read(set, &carrying, err);
}

static void check_annotation(struct review *review, struct spot annotation)
{
    const char *nearest = nearest_annotation(annotation.key);
    struct err err;

    if (nearest && strcmp(nearest, annotation.key) == 0) {
        if (json_is_string(annotation.json) && read_annotation(review, annotation, &err) < 0)
            review_error(review, annotation, CHECK_BAD_VALUE, "%s", err.text);
    } else if (nearest || str_has_prefix(str_of(annotation.key), STR("appsetd/"))) {
        review_warn(review, spot_key(annotation), CHECK_UNKNOWN_FIELD,
                    "unknown annotation \"%s\" has no effect%s", annotation.key,
                    review_suggest(review, nearest));
    }
}

/* Of ours, an Application can only be suspended. */
static void check_template_annotations(struct review *review)
{
    struct spot annotations = spot_at(review->spec, "template", "metadata", "annotations");

    for (size_t i = 0; i < COUNT(our_annotations); i++) {
        struct spot annotation = spot_at(annotations, our_annotations[i]);

        if (annotation.json && strcmp(our_annotations[i], SUSPEND_ANNOTATION) != 0)
            review_warn(review, spot_key(annotation), CHECK_NO_EFFECT,
                        "%s has no effect on an Application; it belongs in the set's own "
                        "metadata.annotations",
                        annotation.key);
    }
}

/* ---- Metadata ---- */

static void check_set_name(struct review *review, struct spot metadata)
{
    struct linter *linter = review->linter;
    struct spot name = spot_at(metadata, "name");
    struct str key = arena_format(&linter->arena, "%s/%s", json_text_at(metadata.json, "namespace"),
                                  json_text(name.json));
    const struct document *twin = map_get(&linter->set_names, key);
    struct err err;

    if (review_has(review, SEVERITY_ERROR, name) ||
        (!name.json && json_at(metadata.json, "generateName")))
        return;
    if (application_check_name(json_str(name.json), &err) < 0)
        review_error(review, name, CHECK_INVALID_NAME, "the set: %s", err.text);
    else if (twin)
        review_warn(review, name, CHECK_DUPLICATE_NAME,
                    "the set %s is also in %s:%zu, and one would replace the other; if they are "
                    "for different clusters, lint them apart",
                    key.ptr, twin->file->name, twin->line);
    else
        map_put(&linter->set_names, key, (void *)review->document);
}

void review_metadata(struct review *review)
{
    struct spot version = spot_at(review->set, "apiVersion");
    struct spot metadata = spot_at(review->set, "metadata");
    struct spot annotations = spot_at(metadata, "annotations");
    const char *key;
    json_t *value;

    if (!str_is(json_str(version.json), ARGO_API_VERSION))
        review_error(review, version, CHECK_BAD_VALUE, "expected apiVersion: " ARGO_API_VERSION);
    check_set_name(review, metadata);
    json_members(annotations.json, key, value)
        check_annotation(review, spot_at(annotations, key));
    check_template_annotations(review);
}

/* ---- The spec ---- */

static void check_strategy(struct review *review)
{
    struct spot spot = spot_at(review->spec, "strategy");
    CLEANUP(strategy_free) struct strategy strategy;

    strategy_read(&strategy, spot.json, true);
    if (strategy.fault)
        review_relay(review, SEVERITY_WARNING, review->set, CHECK_BAD_VALUE, strategy.fault);
    else if (!strategy.steps && json_array_size(json_at(spot.json, "rollingSync", "steps")) > 0)
        review_warn(review, spot_at(spot, "rollingSync"), CHECK_NO_EFFECT,
                    "these steps are not followed; add type: RollingSync");
}

void review_policies(struct review *review)
{
    struct spot own_policy = spot_at(review->spec, "syncPolicy", "applicationsSync");
    const struct policy *policy;
    struct err err;

    if (policy_find(json_text(own_policy.json), &policy, &err) < 0)
        review_error(review, own_policy, CHECK_BAD_VALUE, "%s", err.text);
    check_strategy(review);
}

void review_patches(struct review *review)
{
    const json_t *list = json_at(review->spec.json, "patches");
    const struct patches *patches;
    struct err err;

    if (!review->has_variables && review->counts[SEVERITY_ERROR] == 0 &&
        patches_compile(&review->arena, &review->dialect, &application_type, list, &patches, &err) <
            0)
        review_relay(review, SEVERITY_ERROR, review->spec, CHECK_BAD_VALUE, err.text);
}
