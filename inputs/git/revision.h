/* revision.h: what a revision stands for, given a remote's refs. */
#pragma once
#include "support/err.h"
#include "support/str.h"

/* Tries it as a version constraint, as the name of a ref, and as an abbreviated commit ID. Empty is
 * HEAD. `*id` points into `refs`, which is a listing, or into `revision`. */
int git_revision_resolve(struct str refs, struct str revision, struct str *id, struct err *err);
