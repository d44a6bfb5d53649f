/* pathspec.h: one pattern as `git ls-files` reads it; see "pathspec" in gitglossary(7). */
#pragma once
#include "inputs/git/glob.h"

struct pathspec {
    struct str pattern; /* without its magic */
    unsigned magic;
};

/* *out lives in `arena`, and may borrow `text`. */
int pathspec_parse(struct arena *arena, struct str text, struct pathspec *out, struct err *err);

/* What all paths that match start with. */
struct str pathspec_prefix(const struct pathspec *spec);

bool pathspec_matches(const struct pathspec *spec, struct str path);
