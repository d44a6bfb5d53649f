#include "cli/local_repos.h"

#include <sys/stat.h>

#include "cli/folders.h"
#include "cli/report.h"
#include "cli/user_git.h"
#include "inputs/git/url.h"
#include "support/scan.h"

static int add_pairs(struct local_repos *repos, const char *flag, const char *const *pairs,
                     bool is_for_both, struct err *err)
{
    for (; pairs && *pairs; pairs++) {
        const char *equals = strchr(*pairs, '=');
        struct stat status;

        if (!equals || equals == *pairs)
            return err_set(err, "%s: expected URL=DIR", flag);
        if (stat(equals + 1, &status) < 0 || !S_ISDIR(status.st_mode))
            return err_set(err, "%s: \"%s\" is not a folder", flag, equals + 1);

        struct local_repo repo = {
            .url = arena_copy(&repos->arena, (struct str){ *pairs, (size_t)(equals - *pairs) }).ptr,
            .folders = { [SIDE_NEW] = is_for_both ? equals + 1 : NULL, [SIDE_BASE] = equals + 1 },
            .flag = flag,
        };
        VECTOR_PUSH(repos, repo);
    }
    return 0;
}

int local_repos_read(struct local_repos *repos, const struct settings *settings, struct err *err)
{
    if (add_pairs(repos, "--base-repo", settings->base_repos, false, err) < 0)
        return -1;
    return add_pairs(repos, "--repo", settings->repos, true, err);
}

void local_repos_free(struct local_repos *repos)
{
    free(repos->items);
    warnings_free(&repos->warnings);
    arena_free(&repos->arena);
}

/* ---- Matching ---- */

static struct str bare_path(struct str path)
{
    scan_run(&path, ":/");
    path = str_trim_end(path, '/');
    if (str_has_suffix(path, STR(".git")))
        path.len -= strlen(".git");
    return path;
}

/* One server has different ports for HTTPS and SSH, so only two written ports of one scheme can
 * tell servers apart. */
static bool have_other_ports(const struct git_url *a, const struct git_url *b)
{
    return a->scheme == b->scheme && a->address.len > a->host.len && b->address.len > b->host.len &&
           !str_equal(a->address, b->address);
}

/* Whatever the scheme, user, letter case and ".git". */
static bool is_same_repository(const char *a_text, const char *b_text)
{
    autofree char *a_lower = text_lower(str_dup(str_trim(str_of(a_text))));
    autofree char *b_lower = text_lower(str_dup(str_trim(str_of(b_text))));
    struct git_url a, b;
    struct err ignored;

    if (git_url_parse(str_of(a_lower), &a, &ignored) < 0 ||
        git_url_parse(str_of(b_lower), &b, &ignored) < 0)
        return false;
    return str_equal(a.host, b.host) && !have_other_ports(&a, &b) &&
           str_equal(bare_path(a.rest), bare_path(b.rest));
}

/* Without a password or token, for the caller to free. */
static char *public_url(const char *text)
{
    struct git_url url;
    struct err ignored;

    return git_url_parse(str_of(text), &url, &ignored) < 0 ? xstrdup("with a malformed URL")
                                                           : git_url_public(&url);
}

static bool has_revision(const struct local_repo *repo, const char *revision)
{
    struct str name = str_of(*revision ? revision : "HEAD");
    const char *const *own = repo->revisions;

    scan_prefix(&name, "refs/heads/");
    while (*own && !str_is(name, *own))
        own++;
    return *own != NULL;
}

const char *local_repos_find(struct local_repos *repos, enum diff_side side, const char *url,
                             const char *revision)
{
    autofree char *shown = public_url(url);

    for (size_t i = 0; i < repos->count; i++) {
        struct local_repo *repo = &repos->items[i];

        if (!repo->folders[side] || !is_same_repository(repo->url, url))
            continue;
        if (!repo->revisions || (revision && has_revision(repo, revision))) {
            repo->is_used = true;
            return repo->folders[side];
        }
        if (revision)
            warnings_add(&repos->warnings,
                         "%s is fetched at revision %s, which is not the branch of --base-ref; "
                         "--repo URL=. would read it from the two trees",
                         shown, revision);
    }
    if (!repos->other_url)
        repos->other_url = arena_copy(&repos->arena, str_of(shown)).ptr;
    return NULL;
}

/* `--repo URL=.` in a subfolder of that repository would hide most of its files. */
static void warn_of_subfolder(const struct local_repo *repo, const char *shown_url)
{
    const char *folder = repo->folders[repo->folders[SIDE_NEW] ? SIDE_NEW : SIDE_BASE];
    autoarena arena = { 0 };
    struct str origin;
    struct err ignored;

    if (!folder_is_checkout(folder) &&
        user_git_run(
            &arena,
            (struct user_git){ folder, GIT_ARGV("config", "--get", "remote.origin.url"), NULL },
            &origin, &ignored) == 0 &&
        is_same_repository(repo->url, origin.ptr))
        report(SEVERITY_WARNING, NULL, 0,
               "%s %s: \"%s\" is not the top of that repository's checkout, so its paths will not "
               "match",
               repo->flag, shown_url, folder);
}

void local_repos_report_mistakes(const struct local_repos *repos)
{
    for (size_t i = 0; i < repos->count; i++) {
        const struct local_repo *repo = &repos->items[i];
        autofree char *url = public_url(repo->url);

        if (repo->flag && repo->is_used)
            warn_of_subfolder(repo, url);
        if (repo->flag && !repo->is_used)
            report(SEVERITY_WARNING, NULL, 0, "%s %s was not used%s%s", repo->flag, url,
                   repos->other_url ? "; a git generator read " : ": no git generator read it",
                   text_or(repos->other_url, ""));
    }
}
