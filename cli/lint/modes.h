/* modes.h: templates that do not parse, or are written for the other of the two modes. */
#pragma once
#include "cli/lint/outline.h"
#include "cli/lint/passages.h"

/* Reports why a passage does not parse. */
void modes_report_syntax(struct review *review, const struct passage *passage,
                         const struct err *err);

/* Reports calls that cannot work, such as the legacy tag {{values.a}} in a Go template. */
void modes_check_calls(struct review *review, const struct passage *passage);

/* True if the reference is in the other mode's style, which is then reported or meant. */
bool modes_check_reference(struct review *review, const struct passage *passage,
                           const struct reference *reference, struct outline_match match);
