/* unshown.h: changes whose effect `diff` cannot work out. Each counts as a difference, so that a
 * check in CI does not take it for no change. */
#pragma once
#include "cli/documents.h"
#include "support/warnings.h"

/* Adds a message for each file that differs between the two sides and holds a set that is not
 * planned: a Helm template, a kustomize patch, or a set that a later one of its name replaces. */
void unshown_add_skipped_sets(struct warnings *unshown, const struct documents *now,
                              const struct documents *earlier);
