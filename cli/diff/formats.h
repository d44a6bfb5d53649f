/* formats.h: a finished forecast on standard output. */
#pragma once
#include "cli/diff/forecast.h"

/* In colour on a terminal. It leaves errors and warnings to standard error. */
void forecast_print_text(const struct forecast *forecast);
void forecast_print_json(const struct forecast *forecast);
/* Short enough for a comment on GitHub. All that users wrote is inside code blocks. */
void forecast_print_markdown(const struct forecast *forecast);

/* The parts of the text format, without colour, and with errors and warnings. */
void text_add_outlook(struct buf *out, const struct outlook *outlook);
void text_add_totals(struct buf *out, const struct totals *totals);
