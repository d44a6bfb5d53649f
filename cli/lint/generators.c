/* generators.c: walks the generators to learn which parameters each template can use. */
#include "cli/lint/merges.h"
#include "cli/lint/outline.h"
#include "cli/lint/passages.h"
#include "cli/lint/trial.h"
#include "generators/entry.h"
#include "generators/fields.h"
#include "generators/scm/filters.h"
#include "kube/selector.h"
#include "support/regex.h"
#include "template/application/shape.h"

/* Where in the tree of generators an item stands. Each outline is NULL if no matrix renders it. */
struct position {
    bool is_child;
    const json_t *earlier;     /* of the rows that its generator is rendered with */
    const json_t *all_earlier; /* of those of every matrix around it: what `values` can use */
    const json_t *around;      /* its parent's `earlier`, which alone reaches its post selector */
};

static json_t *new_outline(struct review *review, const json_t *first, const json_t *second)
{
    json_t *outline = json_hold(&review->arena, json_object());

    outline_add_outline(outline, first);
    outline_add_outline(outline, second);
    return outline;
}

/* ---- Selectors and filters ---- */

static void check_selector(struct review *review, struct spot selector, enum selector_rules rules)
{
    const struct selector *compiled;
    struct err err;

    if (!review_holds_templates(review, selector.json) &&
        selector_from_json(&review->arena, selector.json, rules, &compiled, &err) < 0 &&
        review->counts[SEVERITY_ERROR] == 0)
        review_relay(review, SEVERITY_ERROR, selector, CHECK_BAD_VALUE, err.text);
}

static void check_selected_key(struct review *review, struct spot spot, struct str key,
                               const json_t *outline)
{
    if (key.len > 0 && !review_is_templated(review, key) && !outline_has_dotted(outline, key))
        review_warn(review, spot, CHECK_UNKNOWN_PARAMETER,
                    "the selector tests \"%s\", which this generator does not give%s", key.ptr,
                    json_at(outline, "nameNormalized")
                        ? "; a selector on labels belongs inside clusters"
                        : review_suggest(review, outline_suggest(outline, key)));
}

static void check_post_selector(struct review *review, struct spot selector, const json_t *outline)
{
    struct spot labels = spot_at(selector, "matchLabels");
    struct spot expressions = spot_at(selector, "matchExpressions");
    const char *key;
    json_t *value;

    check_selector(review, selector, SELECTOR_ANY_VALUE);
    json_members(labels.json, key, value)
        check_selected_key(review, spot_key(spot_at(labels, key)), str_of(key), outline);
    for (size_t i = 0; i < json_array_size(expressions.json); i++) {
        struct spot tested = spot_at(spot_item(expressions, i), "key");

        check_selected_key(review, tested, json_str(tested.json), outline);
    }
}

static void check_patterns(struct review *review, struct spot filter)
{
    const char *key;
    json_t *value;

    json_members(filter.json, key, value) {
        struct regex *regex = NULL;
        struct err err;

        if (str_has_suffix(str_of(key), STR("Match")) && !review_holds_templates(review, value) &&
            !review_has(review, SEVERITY_WARNING, spot_at(filter, key)) &&
            regex_compile(json_str(value), &regex, &err) < 0)
            review_error(review, spot_at(filter, key), CHECK_BAD_VALUE, "%s", err.text);
        regex_free(regex);
    }
}

static void check_filter_classes(struct review *review, struct spot filters)
{
    enum filter_class first = CLASS_EMPTY;

    for (size_t i = 0; i < json_array_size(filters.json); i++) {
        enum filter_class class = filter_class_of(json_array_get(filters.json, i));

        first = first == CLASS_EMPTY ? class : first;
        if (class == CLASS_EMPTY || class == first)
            continue;
        review_warn(review, spot_item(filters, i), CHECK_SCM_FILTERS,
                    "these filters intersect: a row must pass one that tests only repositories "
                    "and also one that tests branches or paths; if either should do, give every "
                    "filter a branchMatch, such as \".*\"");
        return;
    }
}

/* ---- Leaves ---- */

static void outline_list_rows(struct review *review, struct spot spec, json_t *outline)
{
    bool is_templated = review_holds_templates(review, json_at(spec.json, "elementsYaml"));
    json_auto_t *item =
        json_pack("{s{sO*sO*}}", "list", "elements", json_at(spec.json, "elements"), "elementsYaml",
                  is_templated ? NULL : json_at(spec.json, "elementsYaml"));
    autotrial trial = { 0 };
    autorows rows = { 0 };
    struct err err;
    size_t count = 0;

    if (trial_run_literal(review, item, &trial, &err) == TRIAL_RAN)
        count = expansion_count(trial.expansion);
    else if (str_has_prefix(str_of(err.text), STR("list: ")))
        review_relay(review, SEVERITY_ERROR, spec, CHECK_BAD_VALUE, err.text + strlen("list: "));
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&rows, expansion_row(trial.expansion, i));
    outline_add_rows(outline, review->dialect.go, &rows);
    if (count == 0 || is_templated)
        outline_open(outline);
}

/* The providers are the fields that are objects, but for the template. */
static bool has_provider(const struct field_type *type, struct spot spec)
{
    for (const struct field *field = type->fields; field->name; field++) {
        if (field->type->kind == FIELD_OBJECT && field->type != &application_template_type &&
            spot_is_set(spot_at(spec, field->name)))
            return true;
    }
    return false;
}

static void check_leaf(struct review *review, const struct generator_kind *kind,
                       const struct field_type *type, struct spot spec)
{
    struct spot filters = spot_at(spec, "filters");
    bool has_directories = json_array_size(spot_at(spec, "directories").json) > 0;
    bool has_files = json_array_size(spot_at(spec, "files").json) > 0;

    if (kind->generate == clusters_generate)
        check_selector(review, spot_at(spec, "selector"), SELECTOR_LABELS);
    if (kind->generate == git_generate && !has_directories && !has_files)
        review_error(review, spec, CHECK_MISSING_FIELD, "git needs directories or files");
    if (kind->generate == git_generate && has_directories && has_files)
        review_warn(review, spot_at(spec, "files"), CHECK_NO_EFFECT,
                    "files is ignored beside directories; give it a git generator of its own");
    if (!field_find(type, STR("filters")))
        return;
    if (!has_provider(type, spec))
        review_error(review, spec, CHECK_MISSING_FIELD, "%s needs a provider, such as github",
                     kind->name);
    for (size_t i = 0; i < json_array_size(filters.json); i++)
        check_patterns(review, spot_item(filters, i));
    if (kind->generate == scm_provider_generate)
        check_filter_classes(review, filters);
}

static void warn_of_tags(struct review *review, struct spot spot, const char *reason)
{
    ptrdiff_t tag = str_find(json_str(spot.json), STR("{{"));
    const char *key;
    json_t *value;

    if (tag >= 0)
        review_warn(review, spot_within(spot, json_str(spot.json), (size_t)tag), CHECK_NO_EFFECT,
                    "this tag is never rendered; %s", reason);
    for (size_t i = 0; i < json_array_size(spot.json); i++)
        warn_of_tags(review, spot_item(spot, i), reason);
    json_members(spot.json, key, value)
        warn_of_tags(review, spot_at(spot, key), reason);
}

/* `own` is the outline of the generator's rows before they get their `values`. */
static void collect_from_leaf(struct review *review, const struct generator_kind *kind,
                              const struct field_type *type, struct spot spec,
                              struct position position, const json_t *own)
{
    for (const struct field *field = type->fields; field->name; field++) {
        struct spot member = spot_at(spec, field->name);
        struct setting setting = { .outline = position.earlier };

        if (strcmp(field->name, "values") == 0 && (kind->renders_values || position.earlier))
            setting.outline = new_outline(review, position.all_earlier, own);
        if (!member.json || field->type == &application_template_type)
            continue;
        if (setting.outline)
            passages_collect(review, member, field->type, setting);
        else if (kind->generate != list_generate && kind->generate != plugin_generate)
            warn_of_tags(review, member,
                         "only a matrix renders a generator, if it is not the first");
    }
}

static void walk_leaf(struct review *review, const struct generator_kind *kind, struct spot spec,
                      struct position position, json_t *outline)
{
    const struct field_type *type = field_member_type(&generator_type, str_of(kind->name));
    bool go = review->dialect.go;

    check_leaf(review, kind, type, spec);
    if (kind->generate == list_generate)
        outline_list_rows(review, spec, outline);
    else
        outline_add_generator(outline, go, kind->name, spec.json);
    collect_from_leaf(review, kind, type, spec, position, outline);
    if (field_find(type, STR("values")))
        outline_add_values(outline, go, spec.json);
    if (kind->generate == clusters_generate && json_is_true(spot_at(spec, "flatList").json)) {
        json_object_clear(outline);
        json_object_set_new(outline, "clusters", json_true());
    }
}

/* ---- The tree ---- */

static const json_t *walk_item(struct review *review, struct spot list, size_t index,
                               struct position position);

/* With goTemplate, the outermost matrix renders all that is under its child, and leaves no tag
 * for an inner one. A legacy tag stays until some row fills it. */
static struct position after_siblings(struct review *review, struct position position,
                                      const json_t *siblings)
{
    position.all_earlier = new_outline(review, position.all_earlier, siblings);
    if (!position.earlier || !review->dialect.go)
        position.earlier = position.all_earlier;
    return position;
}

static void walk_children(struct review *review, const struct generator_kind *kind,
                          struct spot spec, struct position position, json_t *outline)
{
    struct spot children = spot_at(spec, "generators");
    json_auto_t *outlines = json_array();
    autofree struct entry *entries = NULL;
    size_t count;
    struct err err;

    position.is_child = true;
    position.around = position.earlier;
    for (size_t i = 0; i < json_array_size(children.json); i++) {
        bool is_rendered = i > 0 && kind->generate == matrix_generate;
        const json_t *child =
            walk_item(review, children, i,
                      is_rendered ? after_siblings(review, position, outline) : position);

        outline_add_outline(outline, child);
        json_array_append_new(outlines, json_share(child));
    }
    if (entry_children(spec.json, &entries, &count, &err) == 0) {
        if (kind->generate == merge_generate)
            merges_check(review, spec, outlines, position.earlier != NULL);
        return;
    }
    if (json_array_size(children.json) >= 2)
        review_relay(review, SEVERITY_ERROR, spec, CHECK_BAD_VALUE, err.text);
    else if (!review_has(review, SEVERITY_ERROR, children))
        review_error(review, children, CHECK_BAD_VALUE, "a %s needs two or more generators",
                     kind->name);
    outline_open(outline);
}

static void walk_override(struct review *review, struct spot override, struct position position,
                          const json_t *outline)
{
    if (!spot_is_set(override))
        return;
    if (!position.is_child)
        passages_collect(review, override, &application_template_type,
                         (struct setting){ outline, .makes_application = true });
    else if (!shape_is_empty(json_at(override.json, "metadata")) ||
             *json_text_at(override.json, "spec", "project"))
        review_warn(review, override, CHECK_NO_EFFECT,
                    "the template of a child of a matrix or merge is never used; move it to the "
                    "outermost generator");
}

/* Operators that fill in the generators later start from an empty item. */
static void report_absence(struct review *review, struct spot item, struct position position,
                           const struct err *err)
{
    if (!position.is_child && json_is_object(item.json) && json_object_size(item.json) == 0)
        review_warn(review, item, CHECK_MISSING_FIELD,
                    "this item has no generator: Argo CD's controller skips it, but appsetd's "
                    "holds back the set; remove it");
    else if (!review_has(review, SEVERITY_ERROR, item))
        review_error(review, item, CHECK_UNKNOWN_FIELD, "%s", strchr(err->text, ' ') + 1);
}

static const json_t *walk_item(struct review *review, struct spot list, size_t index,
                               struct position position)
{
    struct spot item = spot_item(list, index);
    json_t *all = new_outline(review, NULL, NULL);
    struct entry entry;
    struct err err;

    if (entry_first(list.json, index, &entry, &err) < 0) {
        report_absence(review, item, position, &err);
        outline_open(all);
        return all;
    }
    do {
        struct spot spec = spot_at(item, entry.kind->name);
        json_t *outline = new_outline(review, NULL, NULL);

        if (json_is_object(spec.json))
            (entry.kind->has_children ? walk_children : walk_leaf)(review, entry.kind, spec,
                                                                   position, outline);
        else
            outline_open(outline);
        walk_override(review, spot_at(spec, "template"), position, outline);
        outline_add_outline(all, outline);
    } while (entry_next(list.json, &entry));
    check_post_selector(review, spot_at(item, "selector"), all);
    if (position.around)
        passages_collect(review, spot_at(item, "selector"), NULL,
                         (struct setting){ .outline = position.around });
    else
        warn_of_tags(review, spot_at(item, "selector"),
                     "a selector beside a generator is compared as it is written");
    return all;
}

void review_generators(struct review *review)
{
    struct spot generators = spot_at(review->spec, "generators");
    json_t *outline = new_outline(review, NULL, NULL);
    struct setting setting = { outline, .makes_application = true };
    size_t count = json_array_size(generators.json);

    for (size_t i = 0; i < count; i++)
        outline_add_outline(outline, walk_item(review, generators, i, (struct position){ 0 }));
    if (count == 0)
        outline_open(outline);
    passages_collect(review, spot_at(review->spec, "template"), &application_template_type,
                     setting);
    passages_collect(review, spot_at(review->spec, "templatePatch"), NULL, setting);
    setting.is_conditional = true;
    passages_collect(review, spot_at(review->spec, "patches"), NULL, setting);
}
