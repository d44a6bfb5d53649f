#include "cli/lint/review.h"

#include "cli/lint/passages.h"
#include "generators/variable_sources.h"

/* Of each severity, for one set. */
#define MAX_FINDINGS 100

static bool is_same_place(struct yaml_place a, struct yaml_place b)
{
    return a.line > 0 && a.line == b.line && a.column == b.column;
}

/* Whether an earlier finding at its place stands for `finding`, or has been replaced by it. */
static bool absorb(struct review *review, const struct finding *finding)
{
    struct findings *findings = &review->linter->findings;

    for (size_t i = review->first_finding; i < findings->count; i++) {
        struct finding *earlier = &findings->items[i];

        if (!is_same_place(earlier->place, finding->place))
            continue;
        if (earlier->severity > finding->severity || strcmp(earlier->text, finding->text) == 0)
            return true;
        if (earlier->severity < finding->severity)
            findings->items[i--] = findings->items[--findings->count];
    }
    return false;
}

void review_add(struct review *review, enum severity severity, struct spot spot, enum check check,
                const char *format, ...)
{
    autobuf text = { 0 };
    va_list arguments;

    if (!review_has_room(review, severity))
        return;
    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);

    struct finding finding = {
        .severity = severity,
        .check = check,
        .file = review->document->file->name,
        .places = spot.places,
        .place = spot.place,
        .subject = spot.start,
        .text = buf_text(&text),
    };
    if (absorb(review, &finding))
        return;
    findings_add(&review->linter->findings, finding);
    if (++review->counts[severity] == MAX_FINDINGS)
        report(SEVERITY_WARNING, finding.file, review->document->line,
               "only the first %d %s of this set are shown", MAX_FINDINGS,
               severity == SEVERITY_ERROR ? "errors" : "warnings");
}

bool review_has(const struct review *review, enum severity severity, struct spot spot)
{
    const struct findings *findings = &review->linter->findings;

    for (size_t i = review->first_finding; i < findings->count; i++) {
        if (is_same_place(findings->items[i].subject, spot.start) &&
            findings->items[i].severity >= severity)
            return true;
    }
    return false;
}

bool review_has_check(const struct review *review, struct spot spot, enum check check)
{
    const struct findings *findings = &review->linter->findings;

    for (size_t i = review->first_finding; i < findings->count; i++) {
        if (is_same_place(findings->items[i].subject, spot.start) &&
            findings->items[i].check == check)
            return true;
    }
    return false;
}

bool review_has_room(const struct review *review, enum severity severity)
{
    return review->counts[severity] < MAX_FINDINGS;
}

void review_relay(struct review *review, enum severity severity, struct spot from, enum check check,
                  const char *message)
{
    autobuf cause = { 0 };
    struct spot spot = spot_follow(from, str_of(message), &cause);

    if (!review_has(review, severity, spot))
        review_add(review, severity, spot, check, "%s", buf_text(&cause));
}

const char *review_suggest(struct review *review, const char *name)
{
    return name ? arena_format(&review->arena, "; did you mean \"%s\"?", name).ptr : "";
}

bool review_is_templated(const struct review *review, struct str text)
{
    return str_find(text, STR("{{")) >= 0 ||
           (review->has_variables && str_find(text, STR("$")) >= 0);
}

bool review_holds_templates(const struct review *review, const json_t *json)
{
    autobuf text = { 0 };

    if (json)
        json_write(&text, json);
    return review_is_templated(review, buf_str(&text));
}

void review_set(struct linter *linter, const struct document *set)
{
    struct review review = {
        .linter = linter,
        .document = set,
        .set = spot_of_document(set->file->places, set->object),
        .has_variables = variables_are_declared(set->object),
        .first_finding = linter->findings.count,
    };
    struct err err;

    review.spec = spot_at(review.set, "spec");
    review_fields(&review);
    if (dialect_read(&review.dialect, review.spec.json, &err) < 0)
        review_relay(&review, SEVERITY_ERROR, review.spec, CHECK_BAD_VALUE, err.text);
    review_metadata(&review);
    review_policies(&review);
    review_generators(&review);
    review_passages(&review);
    review_patches(&review);
    review_rows(&review);
    passages_free(&review);
    arena_free(&review.arena);
}
