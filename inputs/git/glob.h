/* glob.h: the wildcard languages that Argo CD applies to repositories. No match takes longer than
 * the length of the pattern times that of the text. */
#pragma once
#include "support/arena.h"
#include "support/err.h"

#define GLOB_MAX_LENGTH 4096
#define GLOB_MAX_ALTERNATIVES 1024

enum glob_flag {
    GLOB_CROSS_SLASH = 1 << 0, /* `*` and `?` match a slash too */
    GLOB_FOLD_CASE = 1 << 1,
    GLOB_GIT = 1 << 2,        /* git's: bytes, not code points; []a] and [[:alpha:]] */
    GLOB_GO = 1 << 3,         /* path.Match's: [!a] is no negation, and [a-] is malformed */
    GLOB_OPEN_END = 1 << 4,   /* the subject is only the start: could the whole still match? */
    GLOB_DOUBLESTAR = 1 << 5, /* {a,} is only a, though {,a} is also nothing */
};

/* `flags` is a union of enum glob_flag. A malformed pattern matches nothing. */
bool glob_match(struct str pattern_text, struct str subject, unsigned flags);

/* Says what is wrong with a malformed pattern. */
int glob_check(struct str text, unsigned flags, struct err *err);

/* The length of the start of `pattern` that stands for itself. */
size_t glob_literal_length(struct str pattern);

/* The offset of the first of `stops` that is neither escaped nor in a class, or the length. */
size_t glob_find(struct str text, const char *stops, unsigned flags);

/* Checks a pattern that may hold {a,b}, and gives the patterns without braces that it stands for.
 * They live in `arena`. */
int glob_expand(struct arena *arena, struct str pattern, unsigned flags, const struct str **out,
                size_t *count, struct err *err);

/* Drops empty and "." components and resolves "..". False if that leads above the start. */
bool glob_clean_path(struct arena *arena, struct str path, struct str *out);
