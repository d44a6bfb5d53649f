#include "cli/lint/passages.h"

#include "cli/lint/modes.h"
#include "cli/lint/outline.h"

/* The fields of a source whose text another program reads. */
static const char *const tools[] = { "helm", "kustomize", "plugin", "jsonnet" };

/* ---- Collecting ---- */

static void add_passage(struct review *review, struct spot spot, struct str text,
                        struct setting setting)
{
    struct passage passage = { spot, text, .setting = setting };
    struct err err;

    if (str_find(text, STR("{{")) < 0)
        return;
    if (references_find(&review->arena, review->dialect.go, text, &passage.references, &err) < 0)
        modes_report_syntax(review, &passage, &err);
    else
        VECTOR_PUSH(&review->passages, passage);
}

static void collect_member(struct review *review, struct spot member, const struct field_type *type,
                           struct setting setting)
{
    struct str key = str_of(member.key);
    bool is_templated = review_is_templated(review, key);

    if (json_is_null(member.json) || (!is_templated && field_is_unknown(type, key)))
        return;
    add_passage(review, spot_key(member), key, setting);
    setting.is_conditional |= is_templated;
    for (size_t i = 0; setting.makes_application && i < COUNT(tools); i++)
        setting.is_for_tool |= str_is(key, tools[i]);
    passages_collect(review, member, field_member_type(type, key), setting);
}

void passages_collect(struct review *review, struct spot spot, const struct field_type *type,
                      struct setting setting)
{
    const char *key;
    json_t *value;

    add_passage(review, spot, json_str(spot.json), setting);
    for (size_t i = 0; i < json_array_size(spot.json); i++)
        passages_collect(review, spot_item(spot, i), field_item_type(type), setting);
    json_members(spot.json, key, value)
        collect_member(review, spot_at(spot, key), type, setting);
}

void passages_free(struct review *review)
{
    for (size_t i = 0; i < review->passages.count; i++)
        references_free(&review->passages.items[i].references);
    free(review->passages.items);
}

struct spot passage_spot(const struct passage *passage, const struct reference *reference,
                         size_t depth)
{
    return spot_within(passage->spot, passage->text, reference->offsets[depth]);
}

const char *passage_quote(struct review *review, const struct reference *reference, size_t depth)
{
    autobuf text = { 0 };

    for (size_t i = 0; i <= depth; i++)
        buf_format(&text, review->dialect.go ? ".%.*s" : "{{%.*s}}", STR_ARG(reference->names[i]));
    return arena_copy(&review->arena, buf_str(&text)).ptr;
}

/* ---- Checking ---- */

static const char *advise(struct review *review, const json_t *object, struct str name)
{
    const char *similar = outline_suggest(object, name);
    autobuf known = { 0 };

    if (similar || json_object_size(object) == 0)
        return review_suggest(review, similar);
    outline_list(&known, object);
    return arena_format(&review->arena, "; there are: %s", buf_text(&known)).ptr;
}

/* A template may be ready for a parameter that no row has yet. */
static bool is_expected_absent(const struct review *review, const struct reference *reference,
                               struct str name)
{
    return (reference->is_tested && review->dialect.missing_key != MISSING_KEY_ERROR) ||
           str_find(reference->context, name) >= 0 ||
           str_find(reference->caller_context, name) >= 0;
}

/* As {{ hasKey . "name" }} does. */
static bool asks_for(const struct passage *passage, struct str name)
{
    autofree char *quoted = xformat("\"%.*s\"", STR_ARG(name));

    return str_find(passage->text, STR("hasKey")) >= 0 &&
           str_find(passage->text, str_of(quoted)) >= 0;
}

static void report_unknown(struct review *review, const struct passage *passage,
                           const struct reference *reference, struct outline_match match)
{
    struct str name = reference->names[match.depth];
    bool is_conditional = reference->is_conditional || passage->setting.is_conditional;
    bool fails = review->dialect.missing_key == MISSING_KEY_ERROR && !is_conditional;
    bool may_be_meant = review->dialect.go ? is_expected_absent(review, reference, name)
                                           : passage->setting.is_for_tool;
    const char *outcome = "";

    if (!review_has_room(review, fails ? SEVERITY_ERROR : SEVERITY_WARNING) ||
        (is_conditional && asks_for(passage, name)) ||
        (!fails && may_be_meant && !outline_suggest(match.found, name)))
        return;
    if (!review->dialect.go)
        outcome = ", so the tag stays as it is";
    else if (fails)
        outcome = ", and missingkey=error makes that fail";
    else if (reference->is_printed && review->dialect.missing_key == MISSING_KEY_INVALID)
        outcome = ", so it prints <no value>";
    review_add(review, fails ? SEVERITY_ERROR : SEVERITY_WARNING,
               passage_spot(passage, reference, match.depth), CHECK_UNKNOWN_PARAMETER,
               "no generator gives %s%s%s%s", passage_quote(review, reference, match.depth),
               passage->setting.makes_application ? "" : " at this point", outcome,
               advise(review, match.found, name));
}

static void check_passage(struct review *review, const struct passage *passage, bool rows_change)
{
    const struct references *references = &passage->references;

    modes_check_calls(review, passage);
    for (size_t i = 0; i < references->parameters.count && !rows_change; i++) {
        const struct reference *reference = &references->parameters.items[i];
        struct outline_match match =
            outline_find(passage->setting.outline, reference->names, reference->count);

        if (!modes_check_reference(review, passage, reference, match) &&
            match.depth < reference->count)
            report_unknown(review, passage, reference, match);
    }
}

static bool reads_environment(const struct passage *passage)
{
    for (size_t i = 0; i < passage->references.calls.count; i++) {
        struct str name = passage->references.calls.items[i].name;

        if (str_is(name, "env") || str_is(name, "expandenv"))
            return true;
    }
    return false;
}

/* Whether a template can add parameters, as {{ set . "a" 1 }} does. */
static bool changes_rows(const struct passage *passage)
{
    return passage->references.traits & TMPL_MUTATES;
}

void review_passages(struct review *review)
{
    bool allows_environment = review->linter->settings->controller.generators.allowed_env;
    bool rows_change = false;

    for (size_t i = 0; i < review->passages.count; i++) {
        rows_change |= changes_rows(&review->passages.items[i]);
        review->lacks_variables |= !review->has_variables && !allows_environment &&
                                   reads_environment(&review->passages.items[i]);
    }
    for (size_t i = 0; i < review->passages.count; i++)
        check_passage(review, &review->passages.items[i], rows_change);
}
