/* base_ref.h: --base-ref: the user's repository as it was at the merge base, in a temporary folder.
 * The repository's own index, worktrees and refs are not touched. */
#pragma once
#include "cli/diff/temp_folder.h"
#include "cli/documents.h"
#include "cli/local_repos.h"
#include "support/map.h"

/* Zero is empty. */
struct base_ref {
    const char *top; /* of the user's working tree */
    struct temp_folder tree;
    struct map ignored; /* the real paths that git ignores in the working tree, as keys */
    struct warnings warnings;
    struct warnings unshown; /* as in unshown.h */
    struct arena arena;
};

/* Checks the base out, and makes `repos` serve the repository's own URLs from the two trees.
 * Free *base whatever the result, after the last use of `repos`. */
int base_ref_open(struct base_ref *base, const struct settings *settings, struct local_repos *repos,
                  struct err *err);
void base_ref_free(struct base_ref *base);

/* Reads the PATHs from both trees. A PATH may be missing from one of them. */
int base_ref_load(const struct base_ref *base, const struct settings *settings,
                  struct documents *now, struct documents *earlier, struct err *err);
