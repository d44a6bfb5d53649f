/* passages.h: the keys and strings of a set that are rendered as templates. */
#pragma once
#include "cli/lint/references.h"
#include "cli/lint/review.h"
#include "template/application/fields.h"

/* What holds for all passages under some part of a set. */
struct setting {
    const json_t *outline; /* of the rows that they are rendered with */
    bool makes_application;
    bool is_conditional; /* it may not be rendered at all */
    bool is_for_tool;    /* Helm and its like have tags of their own, which may pass through */
};

struct passage {
    struct spot spot;
    struct str text;
    struct setting setting;
    struct references references;
};

/* Adds the passages under `spot` to the review, and reports those that do not parse. `type` may be
 * NULL; what it does not know is never rendered. `setting.outline` must last as the review does. */
void passages_collect(struct review *review, struct spot spot, const struct field_type *type,
                      struct setting setting);
void passages_free(struct review *review);

/* The spot of a reference's name at `depth`. */
struct spot passage_spot(const struct passage *passage, const struct reference *reference,
                         size_t depth);
/* The reference as it is written, up to and with the name at `depth`. Lives as the review does. */
const char *passage_quote(struct review *review, const struct reference *reference, size_t depth);
