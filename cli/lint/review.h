/* review.h: the checks of one set, and what they share. */
#pragma once
#include "cli/lint/findings.h"
#include "cli/lint/spot.h"
#include "cli/preview.h"
#include "template/text.h"

/* What lasts from set to set. */
struct linter {
    const struct settings *settings;
    const struct documents *documents;
    struct preview *preview;
    struct findings findings;
    struct map set_names;         /* "namespace/name" to the first document that has it */
    struct map application_names; /* the same for the set that gives an Application */
    struct arena arena;
    size_t sets_lacking_rows;
};

struct review {
    struct linter *linter;
    const struct document *document;
    struct spot set;
    struct spot spec;
    struct dialect dialect; /* it leaves $NAME alone */
    bool has_variables;     /* $NAME is replaced */
    bool lacks_variables;   /* it reads some that lint was not given */

    struct {
        struct passage *items;
        size_t count;
        size_t capacity;
    } passages;

    size_t first_finding;
    size_t counts[SEVERITY_ERROR + 1];
    struct arena arena;
};

/* Adds the findings of one set. */
void review_set(struct linter *linter, const struct document *set);

/* ---- The checks, in the order in which they run ---- */

void review_fields(struct review *review);
void review_metadata(struct review *review);
void review_policies(struct review *review);
void review_generators(struct review *review); /* also collects the passages */
void review_passages(struct review *review);
void review_patches(struct review *review);
void review_rows(struct review *review);

/* ---- For the checks ---- */

/* An error takes the place of a warning that points at the same character. */
PRINTF(5, 6)
void review_add(struct review *review, enum severity severity, struct spot spot, enum check check,
                const char *format, ...);
#define review_error(review, ...) review_add((review), SEVERITY_ERROR, __VA_ARGS__)
#define review_warn(review, ...) review_add((review), SEVERITY_WARNING, __VA_ARGS__)

/* Whether the spot has a finding that is at least this severe. */
bool review_has(const struct review *review, enum severity severity, struct spot spot);
bool review_has_check(const struct review *review, struct spot spot, enum check check);
/* False once the set has as many such findings as are shown. */
bool review_has_room(const struct review *review, enum severity severity);

/* Adds a message of the engine where its address leads from `from`, unless that is no news. */
void review_relay(struct review *review, enum severity severity, struct spot from, enum check check,
                  const char *message);

/* "; did you mean "NAME"?", or "" for NULL. */
const char *review_suggest(struct review *review, const char *name);

/* Whether a row or a variable can change the text. */
bool review_is_templated(const struct review *review, struct str text);
/* The same for any key or string of `json`. */
bool review_holds_templates(const struct review *review, const json_t *json);
