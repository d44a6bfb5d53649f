/* bitbucket_server.c: Bitbucket Server and Data Center. */
#include "generators/scm/access.h"

/* The last two pass its check against forged requests. */
static const char *const headers[] = { "Accept: application/json", "X-Atlassian-Token: no-check",
                                       "X-Requested-With: XMLHttpRequest", NULL };

static const struct pick repo_picks[] = {
    { "name", "name", PICK_TEXT, PICK_REQUIRED },
    { "slug", "slug", PICK_TEXT, PICK_REQUIRED },
    { "id", "id", PICK_INTEGER, PICK_OPTIONAL },
    { "organization", "project.key", PICK_TEXT, PICK_REQUIRED },
    { "linkNames", "links.clone.name", PICK_TEXTS, PICK_OPTIONAL },
    { "links", "links.clone.href", PICK_TEXTS, PICK_OPTIONAL },
    { 0 },
};

static const struct pick branch_picks[] = {
    { "name", "displayId", PICK_TEXT, PICK_REQUIRED },
    { "sha", "latestCommit", PICK_TEXT, PICK_REQUIRED },
    { 0 },
};

static const struct pick pull_picks[] = {
    { "number", "id", PICK_INTEGER, PICK_REQUIRED },
    { "title", "title", PICK_TEXT, PICK_OPTIONAL },
    { "branch", "fromRef.displayId", PICK_TEXT, PICK_REQUIRED },
    { "target", "toRef.displayId", PICK_TEXT, PICK_REQUIRED },
    { "sha", "fromRef.latestCommit", PICK_TEXT, PICK_OPTIONAL },
    { "author", "author.user.name", PICK_TEXT, PICK_OPTIONAL },
    { 0 },
};

#define PAGED .paging = &paging_start, .items = "values"

static const struct layout repos = { .picks = repo_picks, PAGED };
static const struct layout one_branch = { .picks = branch_picks,
                                          .absent_on_404 = true,
                                          .absent_on_empty = true };
static const struct layout branches = { .picks = branch_picks, PAGED };
static const struct layout pulls = { .picks = pull_picks, PAGED, .absent_on_404 = true };

static int connect_to(struct scm *scm, struct err *err)
{
    scm_set_base(scm, NULL, "/rest");
    buf_add_text(&scm->base, "/api/1.0");
    scm->connection = connection_new("bitbucketServer", headers);
    access_proxy(scm);
    if (access_certificates(scm, err) < 0)
        return -1;
    return access_bearer_or_basic(scm, err);
}

static int list_repos(struct scm *scm, const json_t **out, struct err *err)
{
    return scm_get(scm, REQUEST(&repos, "/projects/{}/repos", scm_text(scm, "project")), out, err);
}

#define KEY_AND_SLUG(repo) json_text_at(repo, "organization"), json_text_at(repo, "slug")

static int default_branch(struct scm *scm, const json_t *repo, const json_t **out, struct err *err)
{
    return scm_get(
        scm, REQUEST(&one_branch, "/projects/{}/repos/{}/branches/default", KEY_AND_SLUG(repo)),
        out, err);
}

/* A repository with no default branch is left out even with allBranches. */
static int complete_repo(struct scm *scm, json_t *repo, struct err *err)
{
    const json_t *branch = NULL;

    if (default_branch(scm, repo, &branch, err) < 0)
        return -1;
    json_object_set_new(repo, "empty", json_boolean(!branch));
    scm_choose_clone_links(repo, "http");
    return 0;
}

static int list_branches(struct scm *scm, const json_t *repo, const json_t **out, struct err *err)
{
    return scm_get(scm, REQUEST(&branches, "/projects/{}/repos/{}/branches", KEY_AND_SLUG(repo)),
                   out, err);
}

static int has_path(struct scm *scm, const json_t *repo, const json_t *branch, const char *path,
                    struct err *err)
{
    return scm_exists(scm,
                      REQUEST(NULL, "/projects/{}/repos/{}/browse/{/}?at={}&type=true",
                              KEY_AND_SLUG(repo), path, json_text_at(branch, "name")),
                      err);
}

static int list_pulls(struct scm *scm, const json_t **out, struct err *err)
{
    return scm_get(scm,
                   REQUEST(&pulls, "/projects/{}/repos/{}/pull-requests", scm_text(scm, "project"),
                           scm_text(scm, "repo")),
                   out, err);
}

const struct scm_provider bitbucket_server_provider = {
    .repos_key = "bitbucketServer",
    .repos_need = { "api", "project" },
    .pulls_key = "bitbucketServer",
    .pulls_need = { "api", "project", "repo" },
    .connect = connect_to,
    .list_repos = list_repos,
    .complete_repo = complete_repo,
    .default_branch = default_branch,
    .list_branches = list_branches,
    .has_path = has_path,
    .id_type = ID_INT,
    .list_pulls = list_pulls,
};
