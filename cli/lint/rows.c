/* rows.c: renders the rows that can be had offline, and looks at the Applications. */
#include "cli/lint/names.h"
#include "cli/lint/symptoms.h"
#include "cli/lint/trial.h"
#include "generators/entry.h"

/* Finding the cause of a symptom renders each passage again, so few rows get that. */
#define MAX_DIAGNOSED_ROWS 50

/* ---- What the engine says ---- */

/* An address in a template leads into the generator's own if it can, and else into the set's. The
 * result has no JSON if the address leads nowhere. */
static struct spot locate(const struct review *review, struct spot item, const char *message,
                          struct buf *cause)
{
    autobuf rest = { 0 };
    struct spot in_item = spot_follow(item, str_of(message), &rest);
    struct spot in_spec = spot_follow(review->spec, buf_str(&rest), cause);

    if (in_spec.json != review->spec.json)
        return in_spec;
    return in_item.json != item.json ? in_item : (struct spot){ 0 };
}

static void relay_error(struct review *review, struct spot item, struct spot fallback,
                        const struct err *err)
{
    autobuf cause = { 0 };
    struct spot spot = locate(review, item, err->text, &cause);

    spot = spot.json ? spot : fallback;
    if (!review_has(review, SEVERITY_ERROR, spot))
        review_error(review, spot, CHECK_RENDER, "%s", buf_text(&cause));
}

/* Fields that are written out have had their findings; the others came out of templates. */
static void relay_warning(struct review *review, struct spot item, struct str text)
{
    bool is_of_field = str_find(text, STR("unknown field")) >= 0;
    const char *source = "template";
    autobuf cause = { 0 };
    struct spot spot = locate(review, item, text.ptr, &cause);

    if (str_has_prefix(text, STR("generators[")) || str_has_prefix(text, STR("merge.")) ||
        (spot.json && review_has(review, SEVERITY_WARNING, spot)))
        return;
    if (is_of_field && !str_has_prefix(text, STR("template.")))
        source = json_at(review->spec.json, "templatePatch") ? "templatePatch" : "patches";
    review_warn(review, spot_key(spot.json ? spot : spot_at(review->spec, source)),
                is_of_field ? CHECK_UNKNOWN_FIELD : CHECK_RENDER, "%s", buf_text(&cause));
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
            relay_error(review, item, spot_at(review->spec, "template"), &err);
        return;
    }
    row_describe(&description, expansion_row(expansion, index), index);

    struct spot generator = spot_at(item, expansion_generator_name(expansion, index));
    struct row row = { review, expansion_row(expansion, index), buf_text(&description) };
    if (symptoms_show_in(review, application) && tally->diagnosed++ < MAX_DIAGNOSED_ROWS)
        symptoms_diagnose(&row, application);
    if (site_check_project(&(struct site){ 0 }, json_text_at(application, "spec", "project"),
                           &err) < 0)
        review_relay(review, SEVERITY_ERROR, spot_at(review->spec, "template"), CHECK_BAD_VALUE,
                     err.text);
    names_check_application(review, generator, row.description, application);
}

/* False if the item's rows cannot be had. */
static bool check_item(struct review *review, struct spot item, struct tally tally)
{
    autotrial trial = { 0 };
    struct err err;
    enum trial_outcome outcome = trial_run(review, item.json, &trial, &err);

    if (outcome == TRIAL_FAILED && !tally.has_known_errors)
        relay_error(review, item, item, &err);
    if (outcome == TRIAL_LACKS_INPUTS)
        names_check_template(review, item);
    if (outcome != TRIAL_RAN)
        return outcome == TRIAL_FAILED;
    for (size_t i = 0; i < expansion_count(trial.expansion); i++)
        check_row(review, item, trial.expansion, i, &tally);
    for (size_t i = 0; i < trial.warnings.count; i++)
        relay_warning(review, item, str_of(trial.warnings.items[i]));
    return true;
}

void review_rows(struct review *review)
{
    struct spot generators = spot_at(review->spec, "generators");
    struct tally tally = { .has_known_errors = review->counts[SEVERITY_ERROR] > 0 };
    bool has_all_rows = true;

    for (size_t i = 0; i < json_array_size(generators.json); i++)
        has_all_rows &= check_item(review, spot_item(generators, i), tally);
    if (!has_all_rows) {
        symptoms_foresee(review);
        review->linter->sets_lacking_rows++;
    }
}
