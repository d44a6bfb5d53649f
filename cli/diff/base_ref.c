#include "cli/diff/base_ref.h"

#include "cli/config_file.h"
#include "cli/folders.h"
#include "cli/kustomize.h"
#include "cli/loader.h"
#include "cli/report.h"
#include "cli/user_git.h"
#include "support/file.h"
#include "support/scan.h"

#define UNSHALLOW                                                                                  \
    "this is a shallow clone; run `git fetch --unshallow`, or check out with `fetch-depth: 0` on " \
    "GitHub and `GIT_DEPTH: 0` on GitLab"

static int git_in(struct base_ref *base, const char *folder, const char *const *argv,
                  struct str *out, struct err *err)
{
    return user_git_run(&base->arena, (struct user_git){ folder, argv, NULL }, out, err);
}

/* For a question that git answers with a failure if there is no such thing: empty then. */
static struct str ask(struct base_ref *base, const char *folder, const char *const *argv)
{
    struct str answer = STR("");
    struct err ignored;

    git_in(base, folder, argv, &answer, &ignored);
    return answer;
}

/* ---- The commit ---- */

static int find_top(struct base_ref *base, const char *const *paths, struct err *err)
{
    autofree char *folder = folder_nearest(paths[0]);
    struct str top;

    if (git_in(base, folder, GIT_ARGV("rev-parse", "--show-toplevel"), &top, err) < 0)
        return err_wrap(err, "%s", paths[0]);
    base->top = top.ptr;
    for (; *paths; paths++) {
        autofree char *path = path_resolve(*paths);

        if (!path_within(path, base->top))
            return err_set(err, "%s is outside the repository %s", *paths, base->top);
    }
    return 0;
}

static int find_merge_base(struct base_ref *base, const char *ref, struct str *out, struct err *err)
{
    const char *top = base->top;
    const char *as_commit = arena_format(&base->arena, "%s^{commit}", ref).ptr;
    struct str commit =
        ask(base, top, GIT_ARGV("rev-parse", "--verify", "--end-of-options", as_commit));

    *out = commit.len > 0 ? ask(base, top, GIT_ARGV("merge-base", "HEAD", commit.ptr)) : commit;
    if (out->len > 0)
        return 0;

    bool is_shallow =
        str_is(ask(base, top, GIT_ARGV("rev-parse", "--is-shallow-repository")), "true");
    struct str branch = str_of(ref);
    if (!scan_prefix(&branch, "origin/"))
        branch = STR("BRANCH");
    if (commit.len == 0)
        return err_set(err,
                       "the repository has no commit \"%s\"; fetch it, as with `git fetch origin "
                       "+%s:refs/remotes/origin/%s`%s",
                       ref, branch.ptr, branch.ptr, is_shallow ? ". Also, " UNSHALLOW : "");
    return err_set(err, "HEAD and %s have no common ancestor%s", ref,
                   is_shallow ? " here: " UNSHALLOW : "");
}

/* ---- The two trees ---- */

static int check_out(struct base_ref *base, const char *repository, const char *commit,
                     const char *folder, struct err *err);

/* Sets in a submodule that is checked out are read, so the base needs its version of them. */
static int check_out_submodule(struct base_ref *base, const char *repository, const char *commit,
                               const char *folder, struct err *err)
{
    if (!folder_is_checkout(repository))
        return 0;
    if (ask(base, repository, GIT_ARGV("cat-file", "-t", commit)).len > 0)
        return check_out(base, repository, commit, folder, err);
    warnings_add(&base->warnings,
                 "the submodule %s lacks the base's commit %s, so any set in it shows as new; run "
                 "`git fetch --unshallow` there",
                 path_within(repository, base->top) + 1, commit);
    return 0;
}

/* Entries are "MODE ID STAGE\tPATH". */
static int check_out_submodules(struct base_ref *base, const char *repository, const char *folder,
                                struct err *err)
{
    struct str entries, entry;

    if (git_in(base, folder, GIT_ARGV("ls-files", "-z", "--stage"), &entries, err) < 0)
        return -1;
    while (str_split(&entries, '\0', &entry)) {
        if (!scan_prefix(&entry, "160000 "))
            continue;

        autofree char *commit = str_dup(scan_until(&entry, " "));
        scan_until(&entry, "\t");
        scan_one(&entry, "\t");
        autofree char *inner_repository = xformat("%s/%.*s", repository, STR_ARG(entry));
        autofree char *inner_folder = xformat("%s/%.*s", folder, STR_ARG(entry));
        if (check_out_submodule(base, inner_repository, commit, inner_folder, err) < 0)
            return err_wrap(err, "submodule %.*s", STR_ARG(entry));
    }
    return 0;
}

/* The folder becomes a repository with an index and no objects. Git generators need the index, for
 * submodules and for files that were committed in spite of .gitignore. */
static int check_out(struct base_ref *base, const char *repository, const char *commit,
                     const char *folder, struct err *err)
{
    struct str format = ask(base, repository, GIT_ARGV("rev-parse", "--show-object-format"));
    autofree char *index = xformat("%s/.git/index", folder);
    struct user_git read_tree = {
        .folder = repository,
        .argv = GIT_ARGV("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c",
                         "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "--work-tree",
                         folder, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit),
        .index_file = index,
    };
    struct str ignored;

    if (git_in(base, folder,
               GIT_ARGV("init", "--quiet", "--template=", "--object-format", format.ptr), &ignored,
               err) < 0 ||
        user_git_run(&base->arena, read_tree, &ignored, err) < 0)
        return -1;
    return check_out_submodules(base, repository, folder, err);
}

/* A set that a sparse checkout left out would look deleted. */
static int refuse_sparse(struct base_ref *base, const char *path, struct err *err)
{
    autofree char *real = path_resolve(path);
    struct str entries, entry;

    if (git_in(base, base->top, GIT_ARGV("--literal-pathspecs", "ls-files", "-z", "-t", "--", real),
               &entries, err) < 0)
        return -1;
    while (str_split(&entries, '\0', &entry)) {
        if (!scan_prefix(&entry, "S "))
            continue;

        autofree char *file = xformat("%s/%.*s", base->top, STR_ARG(entry));
        if (!file_exists(file))
            return err_set(err,
                           "a sparse checkout lacks files, such as %.*s; name folders that it has, "
                           "or run `git sparse-checkout disable`",
                           STR_ARG(entry));
    }
    return 0;
}

/* What git ignores, such as a build's output, is in no commit, and would show as new. */
static int find_ignored(struct base_ref *base, struct err *err)
{
    struct str entries, entry;

    if (git_in(base, base->top,
               GIT_ARGV("ls-files", "-z", "--others", "--ignored", "--exclude-standard",
                        "--directory"),
               &entries, err) < 0)
        return -1;
    while (str_split(&entries, '\0', &entry))
        map_put(&base->ignored,
                arena_format(&base->arena, "%s/%.*s", base->top, STR_ARG(str_trim_end(entry, '/'))),
                base);
    return 0;
}

/* Where `path` is in the base's tree, or NULL if it is outside the repository. */
static char *path_in_base(const struct base_ref *base, const char *path)
{
    autofree char *real = path_resolve(path);
    const char *inner = path_within(real, base->top);

    return inner ? xformat("%s%s", base->tree.path, inner) : NULL;
}

/* One that is missing counts as empty. */
static bool files_differ(const char *first, const char *second)
{
    autobuf first_text = { 0 };
    autobuf second_text = { 0 };
    struct err absent;

    file_read(first, &first_text, &absent);
    file_read(second, &second_text, &absent);
    return !str_equal(buf_str(&first_text), buf_str(&second_text));
}

/* An edit of `exclude` or `policy` could hide a deletion from whoever reviews it. */
static void warn_of_new_config(struct base_ref *base, const struct settings *settings)
{
    autofree char *at_top = xformat("%s/" CONFIG_FILE_NAME, base->top);
    const char *path = text_or(settings->config_file, at_top);
    autofree char *base_path = path_in_base(base, path);

    if (files_differ(path, text_or(base_path, path)))
        warnings_add(&base->unshown, CONFIG_FILE_NAME
                     " has changed, and both sides use the new one; check that it hides nothing");
}

/* The sets are read as they are written, so such a change would pass for none. */
static void warn_of_kustomizations(struct base_ref *base, const struct settings *settings,
                                   const char *commit)
{
    const struct str lists[] = {
        ask(base, base->top, GIT_ARGV("diff-index", "-z", "--name-only", commit, "--")),
        ask(base, base->top, GIT_ARGV("ls-files", "-z", "--others", "--exclude-standard")),
    };

    for (size_t i = 0; i < COUNT(lists); i++) {
        struct str names = lists[i], name;

        while (str_split(&names, '\0', &name)) {
            autofree char *now = xformat("%s/%.*s", base->top, STR_ARG(name));
            autofree char *earlier = xformat("%s/%.*s", base->tree.path, STR_ARG(name));

            if ((kustomize_builds_set(now) || kustomize_builds_set(earlier)) &&
                !loader_excludes(settings, now + strlen(base->top) + 1) &&
                files_differ(now, earlier))
                warnings_add(&base->unshown,
                             "%.*s has changed, and what it does to its sets is not shown; compare "
                             "the outputs of `kustomize build` with --base",
                             STR_ARG(name));
        }
    }
}

/* ---- The repository's own URLs ---- */

static void add_remote(struct base_ref *base, struct local_repos *repos, const char *remote,
                       const char *const *revisions)
{
    const char *key = arena_format(&base->arena, "remote.%s.url", remote).ptr;
    /* As it is written, and after url.*.insteadOf. */
    struct str urls[] = {
        ask(base, base->top, GIT_ARGV("config", "--get", key)),
        ask(base, base->top, GIT_ARGV("remote", "get-url", "--", remote)),
    };

    for (size_t i = 0; i < COUNT(urls); i++) {
        struct local_repo repo = { urls[i].ptr,
                                   { base->top, base->tree.path },
                                   .revisions = revisions };

        if (urls[i].len > 0)
            VECTOR_PUSH(repos, repo);
    }
}

/* Merging changes one branch. A generator that reads a tag or another branch sees no change, so it
 * must not get the two trees. A bare commit says no branch, so the likely ones count. */
static void add_own_urls(struct base_ref *base, struct local_repos *repos, const char *ref)
{
    struct str name =
        ask(base, base->top,
            GIT_ARGV("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", ref));
    const char **revisions = arena_array(&base->arena, 5, sizeof(*revisions));
    struct str remote = STR("origin");

    revisions[0] = "HEAD";
    if (scan_prefix(&name, "refs/remotes/")) {
        remote = scan_until(&name, "/");
        scan_one(&name, "/");
        revisions[1] = name.ptr;
    } else if (scan_prefix(&name, "refs/heads/")) {
        revisions[1] = name.ptr;
    }
    if (!revisions[1] || str_has_prefix(str_of(ref), STR("HEAD"))) {
        revisions[1] = "main";
        revisions[2] = "master";
        revisions[3] = ask(base, base->top, GIT_ARGV("symbolic-ref", "--short", "HEAD")).ptr;
    }
    add_remote(base, repos, arena_copy(&base->arena, remote).ptr, revisions);
    if (!str_is(remote, "origin"))
        add_remote(base, repos, "origin", revisions);
}

/* A --repo that names the working tree gives the base its own version of that. */
static void redirect_flags(struct base_ref *base, struct local_repos *repos)
{
    for (size_t i = 0; i < repos->count; i++) {
        const char **folders = repos->items[i].folders;
        autofree char *earlier = folders[SIDE_NEW] ? path_in_base(base, folders[SIDE_NEW]) : NULL;

        if (earlier && file_exists(earlier))
            folders[SIDE_BASE] = arena_copy(&base->arena, str_of(earlier)).ptr;
    }
}

int base_ref_open(struct base_ref *base, const struct settings *settings, struct local_repos *repos,
                  struct err *err)
{
    struct str commit;

    report_task("Checking out the base", 0);
    if (find_top(base, settings->arguments, err) < 0 ||
        find_merge_base(base, settings->base_ref, &commit, err) < 0)
        return -1;
    for (const char *const *path = settings->arguments; *path; path++) {
        if (refuse_sparse(base, *path, err) < 0)
            return -1;
    }
    if (find_ignored(base, err) < 0 || temp_folder_create(&base->tree, err) < 0 ||
        check_out(base, base->top, commit.ptr, base->tree.path, err) < 0)
        return -1;
    warn_of_new_config(base, settings);
    warn_of_kustomizations(base, settings, commit.ptr);
    redirect_flags(base, repos);
    add_own_urls(base, repos, settings->base_ref);
    report_task(NULL, 0);
    return 0;
}

void base_ref_free(struct base_ref *base)
{
    temp_folder_remove(&base->tree);
    map_free(&base->ignored);
    warnings_free(&base->warnings);
    warnings_free(&base->unshown);
    arena_free(&base->arena);
}

int base_ref_load(const struct base_ref *base, const struct settings *settings,
                  struct documents *now, struct documents *earlier, struct err *err)
{
    for (const char *const *path = settings->arguments; *path; path++) {
        autofree char *base_path = path_in_base(base, *path);
        struct load_source new_source = { *path, .ignored = &base->ignored };
        struct load_source base_source = { base_path, *path, settings->base_ref, NULL };
        bool is_in_base = file_exists(base_path);

        if ((file_exists(*path) || !is_in_base) && loader_add(now, settings, new_source, err) < 0)
            return -1;
        if (is_in_base && loader_add(earlier, settings, base_source, err) < 0)
            return -1;
    }
    return 0;
}
