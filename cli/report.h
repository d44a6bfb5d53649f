/* report.h: messages and progress for a person, on standard error. */
#pragma once
#include "support/buf.h"

enum severity { SEVERITY_WARNING, SEVERITY_ERROR };

/* One line: "FILE:LINE: error: TEXT". A `line` of 0 is left out, and a NULL `file` is the
 * program's name. */
PRINTF(4, 5)
void report(enum severity severity, const char *file, size_t line, const char *format, ...);

/* Also Unicode's line breaks, and its controls that reorder what follows. */
bool report_is_control(int32_t c);
/* Appends `text` with its control characters escaped, so that it cannot drive a terminal. */
void report_add_printable(struct buf *out, struct str text);

/* Shows, on a terminal only, what is being waited for. Any report, or a `running` of 0, clears it.
 */
void report_progress(size_t running, const char *kind);

/* Whether `fd` is a terminal, and its user has not set NO_COLOR. */
bool report_may_colour(int fd);
