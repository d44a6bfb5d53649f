#include "cli/lint/symptoms.h"

#include "cli/lint/outline.h"
#include "cli/lint/passages.h"
#include "support/scan.h"

#define QUOTE_THE_NUMBER "put the number in quotes where it is written"

/* Text that a template seldom means to print. */
struct symptom {
    enum check check;
    struct str (*find)(struct str text); /* empty if there is none */
    const char *advice;
};

/* ---- Symptoms ---- */

static struct str find_no_value(struct str text)
{
    return str_find(text, STR("<no value>")) >= 0 ? STR("<no value>") : STR("");
}

/* A number as %v prints it from a million on. */
static struct str find_exponent(struct str text)
{
    for (struct str rest = text; rest.len > 0;) {
        scan_until(&rest, DIGITS);

        struct str start = rest;
        if (scan_run(&rest, DIGITS).len != 1)
            continue;
        if (scan_one(&rest, "."))
            scan_run(&rest, DIGITS);
        if (scan_prefix(&rest, "e+") && scan_run(&rest, DIGITS).len >= 2)
            return str_slice(start, 0, start.len - rest.len);
    }
    return STR("");
}

static const struct symptom symptoms[] = {
    { CHECK_NO_VALUE, find_no_value, "give every row the parameter, or add | default \"\"" },
    { CHECK_EXPONENT, find_exponent, QUOTE_THE_NUMBER },
};

static bool shows(const json_t *json, struct str text)
{
    const char *key;
    json_t *value;

    for (size_t i = 0; i < json_array_size(json); i++) {
        if (shows(json_array_get(json, i), text))
            return true;
    }
    json_members(json, key, value) {
        if (str_find(str_of(key), text) >= 0 || shows(value, text))
            return true;
    }
    return str_find(json_str(json), text) >= 0;
}

/* ---- Causes ---- */

static struct value value_of(struct value row, const struct reference *reference)
{
    for (size_t i = 0; i < reference->count; i++)
        row = value_get(row, reference->names[i]);
    return row;
}

/* The first reference that prints `shown`, or NULL. */
static const struct reference *find_cause(const struct row *row, const struct passage *passage,
                                          struct str shown)
{
    for (size_t i = 0; i < passage->references.parameters.count; i++) {
        const struct reference *reference = &passage->references.parameters.items[i];
        struct value value = value_of(row->value, reference);
        autobuf text = { 0 };

        value_print(&text, value_is_absent(value) ? value_string(STR("<no value>")) : value);
        if (reference->is_printed && reference->context.len + reference->caller_context.len == 0 &&
            str_find(buf_str(&text), shown) >= 0)
            return reference;
    }
    return NULL;
}

static void report_symptom(const struct row *row, const struct passage *passage,
                           const struct symptom *symptom, struct str shown)
{
    struct review *review = row->review;
    const struct reference *cause = find_cause(row, passage, shown);
    struct spot spot = cause ? passage_spot(passage, cause, 0) : passage->spot;

    if (!review_has_check(review, spot, symptom->check) &&
        !(symptom->check == CHECK_NO_VALUE &&
          review_has_check(review, spot, CHECK_UNKNOWN_PARAMETER)))
        review_warn(review, spot, symptom->check, "%s: %s prints %.*s; %s", row->description,
                    cause ? passage_quote(review, cause, cause->count - 1) : "this", STR_ARG(shown),
                    symptom->advice);
}

static void diagnose_passage(const struct row *row, const struct passage *passage,
                             const json_t *application)
{
    const struct dialect *dialect = &row->review->dialect;
    autoarena arena = { 0 };
    autobuf output = { 0 };
    struct tmpl_run run = dialect_run(dialect, &arena);
    const struct text *text;
    struct err err;

    if (text_compile(&arena, dialect, passage->text, &text, &err) < 0 ||
        text_render(text, &run, value_deep_copy(&arena, row->value), &output, &err) < 0)
        return;
    for (size_t i = 0; i < COUNT(symptoms); i++) {
        struct str shown = symptoms[i].find(buf_str(&output));

        if (shown.len > 0 && str_find(passage->text, shown) < 0 && shows(application, shown))
            report_symptom(row, passage, &symptoms[i], shown);
    }
}

/* The legacy mode's <no value>. */
static void diagnose_tags(const struct row *row, const struct passage *passage,
                          const json_t *application)
{
    struct review *review = row->review;
    autoarena arena = { 0 };

    for (const struct tag *tag = tags_find(&arena, passage->text); tag->text.ptr; tag++) {
        struct value value = value_get(row->value, tag->key);
        bool is_parameter = json_object_getn(passage->setting.outline, tag->key.ptr, tag->key.len);

        if (value.kind == VALUE_STRING || (passage->setting.is_for_tool && !is_parameter) ||
            review_has(review, SEVERITY_WARNING, passage->spot) || !shows(application, tag->text))
            continue;
        review_warn(review, spot_within(passage->spot, passage->text, tag->offset), CHECK_NO_VALUE,
                    "%s: %.*s stays as it is; give every row the parameter, as a string",
                    row->description, STR_ARG(tag->text));
    }
}

bool symptoms_show_in(const struct review *review, const json_t *json)
{
    struct str text = json_str(json);
    const char *key;
    json_t *value;

    for (size_t i = 0; i < COUNT(symptoms); i++) {
        if (symptoms[i].find(text).len > 0)
            return true;
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (symptoms_show_in(review, json_array_get(json, i)))
            return true;
    }
    json_members(json, key, value) {
        if (find_no_value(str_of(key)).len > 0 || symptoms_show_in(review, value))
            return true;
    }
    return !review->dialect.go && str_find(text, STR("{{")) >= 0;
}

void symptoms_diagnose(const struct row *row, const json_t *application)
{
    const struct review *review = row->review;

    for (size_t i = 0; i < review->passages.count; i++) {
        const struct passage *passage = &review->passages.items[i];

        if (!passage->setting.makes_application)
            continue;
        diagnose_passage(row, passage, application);
        if (!review->dialect.go)
            diagnose_tags(row, passage, application);
    }
}

/* ---- Without rows: what lists show, though they are combined with what cannot be had ---- */

static void foresee(struct review *review, const struct passage *passage,
                    const struct reference *reference)
{
    struct outline_match match =
        outline_find(passage->setting.outline, reference->names, reference->count);
    bool is_yaml = str_is(str_of(passage->spot.key), "templatePatch");
    autobuf number = { 0 };

    if (!reference->is_printed || reference->is_conditional || passage->setting.is_conditional ||
        match.is_open || review_has(review, SEVERITY_WARNING, passage->spot))
        return;
    value_print(&number, value_float(json_number_value(match.found)));
    if (json_is_false(match.found))
        review_warn(review, passage_spot(passage, reference, 0), CHECK_NO_VALUE,
                    "some elements of a list lack %s; give it to every one",
                    passage_quote(review, reference, reference->count - 1));
    else if (!is_yaml && find_exponent(buf_str(&number)).len > 0)
        review_warn(review, passage_spot(passage, reference, 0), CHECK_EXPONENT,
                    "for an element of a list, %s prints %s; " QUOTE_THE_NUMBER,
                    passage_quote(review, reference, reference->count - 1), buf_text(&number));
}

void symptoms_foresee(struct review *review)
{
    for (size_t i = 0; i < review->passages.count; i++) {
        const struct passage *passage = &review->passages.items[i];

        for (size_t k = 0; k < passage->references.parameters.count; k++)
            foresee(review, passage, &passage->references.parameters.items[k]);
    }
}
