/* regex.h: regular expressions with RE2's syntax and bounded work. */
#pragma once
#include "support/err.h"
#include "support/str.h"

/* Immutable once compiled, so threads may share one. */
struct regex;

int regex_compile(struct str pattern, struct regex **out, struct err *err);
/* Accepts NULL. */
void regex_free(struct regex *regex);

/* 1 if it matches anywhere in `subject`, 0 if not, -1 past the work limit. */
int regex_matches(const struct regex *regex, struct str subject, struct err *err);
