/* rows.c: renders the rows that can be had offline, and looks at the Applications. */
#include "cli/lint/names.h"
#include "cli/lint/passages.h"
#include "cli/lint/trial.h"
#include "generators/entry.h"
#include "support/scan.h"

/* Finding the cause of a symptom renders each passage again, so few rows get that. */
#define MAX_DIAGNOSED_ROWS 50

/* Text that a template seldom means to print. */
struct symptom {
    enum check check;
    struct str (*find)(struct str text); /* empty if there is none */
    const char *advice;
};

struct row {
    struct review *review;
    struct spot generator;
    struct value value;
    const char *description;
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
    { CHECK_EXPONENT, find_exponent, "put the number in quotes where it is written" },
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
        if (reference->is_printed && reference->context.len == 0 &&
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

static bool has_symptoms(const struct review *review, const json_t *json)
{
    struct str text = json_str(json);
    const char *key;
    json_t *value;

    for (size_t i = 0; i < COUNT(symptoms); i++) {
        if (symptoms[i].find(text).len > 0)
            return true;
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (has_symptoms(review, json_array_get(json, i)))
            return true;
    }
    json_members(json, key, value) {
        if (find_no_value(str_of(key)).len > 0 || has_symptoms(review, value))
            return true;
    }
    return !review->dialect.go && str_find(text, STR("{{")) >= 0;
}

static void diagnose(const struct row *row, const json_t *application)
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

/* ---- What the engine says ---- */

/* An address in a template leads into the generator's own if it can, and else into the set's. */
static void relay(struct review *review, enum severity severity, struct spot item,
                  struct spot fallback, const char *message)
{
    autobuf after_generator = { 0 };
    autobuf cause = { 0 };
    struct spot spot = spot_follow(item, str_of(message), &after_generator);
    struct spot in_spec = spot_follow(review->spec, buf_str(&after_generator), &cause);

    if (in_spec.json != review->spec.json)
        spot = in_spec;
    else if (spot.json == item.json)
        spot = fallback;
    if (!review_has(review, severity, spot))
        review_add(review, severity, spot,
                   strstr(buf_text(&cause), "unknown field") ? CHECK_UNKNOWN_FIELD : CHECK_RENDER,
                   "%s", buf_text(&cause));
}

/* Fields that are written out have had their findings; these came out of templates. */
static void relay_warnings(struct review *review, struct spot item, const struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        struct str text = str_of(warnings->items[i]);
        struct spot fallback = spot_at(review->spec, "template");

        if (str_has_prefix(text, STR("generators[")) || str_has_prefix(text, STR("merge")))
            continue;
        if (str_find(text, STR("unknown field")) >= 0 && !str_has_prefix(text, STR("template")))
            fallback =
                spot_at(review->spec,
                        json_at(review->spec.json, "templatePatch") ? "templatePatch" : "patches");
        relay(review, SEVERITY_WARNING, item, fallback, text.ptr);
    }
}

/* ---- Rows ---- */

struct tally {
    bool has_known_errors; /* they are the likely cause of a failure, which is then no news */
    size_t diagnosed;
};

static void check_row(struct review *review, struct spot item, struct expansion *expansion,
                      size_t index, struct tally *tally)
{
    json_auto_t *application = NULL;
    autobuf description = { 0 };
    struct err err;

    if (expansion_render(expansion, index, &application, &err) < 0) {
        trial_readdress(&err);
        if (!tally->has_known_errors && tally->diagnosed++ < MAX_DIAGNOSED_ROWS)
            relay(review, SEVERITY_ERROR, item, spot_at(review->spec, "template"), err.text);
        return;
    }
    row_describe(&description, expansion_row(expansion, index), index);

    struct row row = { review, spot_at(item, expansion_generator_name(expansion, index)),
                       expansion_row(expansion, index), buf_text(&description) };
    if (has_symptoms(review, application) && tally->diagnosed++ < MAX_DIAGNOSED_ROWS)
        diagnose(&row, application);
    if (site_check_project(&(struct site){ 0 }, json_text_at(application, "spec", "project"),
                           &err) < 0)
        review_relay(review, SEVERITY_ERROR, spot_at(review->spec, "template"), CHECK_BAD_VALUE,
                     err.text);
    names_check_application(review, row.generator, row.description, application);
}

/* False if the item's rows cannot be had. */
static bool check_item(struct review *review, struct spot item, struct tally tally)
{
    autotrial trial = { 0 };
    struct err err;
    enum trial_outcome outcome = trial_run(review, item.json, &trial, &err);

    if (outcome == TRIAL_FAILED && !tally.has_known_errors)
        relay(review, SEVERITY_ERROR, item, item, err.text);
    if (outcome == TRIAL_LACKS_INPUTS)
        names_check_template(review, item);
    if (outcome != TRIAL_RAN)
        return outcome == TRIAL_FAILED;
    for (size_t i = 0; i < expansion_count(trial.expansion); i++)
        check_row(review, item, trial.expansion, i, &tally);
    relay_warnings(review, item, &trial.warnings);
    return true;
}

void review_rows(struct review *review)
{
    struct spot generators = spot_at(review->spec, "generators");
    struct tally tally = { .has_known_errors = review->counts[SEVERITY_ERROR] > 0 };
    bool has_all_rows = true;

    for (size_t i = 0; i < json_array_size(generators.json); i++)
        has_all_rows &= check_item(review, spot_item(generators, i), tally);
    review->linter->sets_lacking_rows += !has_all_rows;
}
