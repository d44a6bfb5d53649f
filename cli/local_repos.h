/* local_repos.h: git URLs that are read from folders on this machine. */
#pragma once
#include "cli/settings.h"

enum diff_side { SIDE_NEW, SIDE_BASE };

struct local_repo {
    const char *url;
    const char *folders[SIDE_BASE + 1]; /* NULL for a side that does not have it */
    const char *flag;                   /* that named it; NULL for the repository of --base-ref */
    const char *const *revisions;       /* the only ones that it stands for; NULL is any */
    bool is_used;
};

/* Zero is empty. The first that matches a URL is used. */
struct local_repos {
    struct local_repo *items;
    size_t count;
    size_t capacity;
    const char *other_url;    /* one that was asked for and matched none */
    struct warnings warnings; /* of revisions that had to be fetched */
    struct arena arena;
};

/* Adds those of --base-repo and --repo. Free *repos whatever the result. */
int local_repos_read(struct local_repos *repos, const struct settings *settings, struct err *err);
void local_repos_free(struct local_repos *repos);

/* The folder that stands for a repository, or NULL. `revision` is NULL for a submodule. */
const char *local_repos_find(struct local_repos *repos, enum diff_side side, const char *url,
                             const char *revision);

/* Warns of each flag that no generator used, as its URL is probably mistyped, and of each that
 * names a subfolder of the repository. */
void local_repos_report_mistakes(const struct local_repos *repos);
