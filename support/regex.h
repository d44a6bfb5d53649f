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

/* False if the syntax is at fault, and true for a pattern that is only too large to compile. */
bool regex_is_valid(struct str pattern);

/* Work is counted in steps of some tens of nanoseconds. */
size_t regex_compile_steps(const struct regex *regex);

/* A walk over the matches in one subject, as Go's FindAll finds them. */
struct regex_search;

/* Borrows both arguments. The work limit holds for the whole walk. */
struct regex_search *regex_search_start(const struct regex *regex, struct str subject);
/* Accepts NULL. */
void regex_search_free(struct regex_search *search);

/* 1 at the next match, 0 if there is none, -1 past the work limit. */
int regex_search_next(struct regex_search *search, struct err *err);
size_t regex_search_steps(const struct regex_search *search);

/* A part of the subject; group 0 is the whole match. `ptr` is NULL if the group took no part. */
struct str regex_search_group(const struct regex_search *search, size_t group);
struct str regex_search_named(const struct regex_search *search, struct str name);
