/* gitea.c: Gitea and Forgejo. */
#include "generators/scm/access.h"

static const struct pick repo_picks[] = {
    { "name", "name", PICK_TEXT, PICK_REQUIRED },
    { "id", "id", PICK_INTEGER, PICK_OPTIONAL },
    { "defaultBranch", "default_branch", PICK_TEXT, PICK_REQUIRED },
    { "ssh", "ssh_url", PICK_TEXT, PICK_OPTIONAL },
    { "https", "html_url", PICK_TEXT, PICK_OPTIONAL },
    { "archived", "archived", PICK_BOOLEAN, PICK_OPTIONAL },
    { "empty", "empty", PICK_BOOLEAN, PICK_OPTIONAL },
    { 0 },
};

/* Two labels may share a name. */
static const struct pick label_picks[] = {
    { "id", "id", PICK_INTEGER, PICK_OPTIONAL },
    { "name", "name", PICK_TEXT, PICK_REQUIRED },
    { 0 },
};

static const struct pick branch_picks[] = {
    { "name", "name", PICK_TEXT, PICK_REQUIRED },
    { "sha", "commit.id", PICK_TEXT, PICK_REQUIRED },
    { 0 },
};

static const struct layout repos = { .picks = repo_picks, .paging = &paging_limit };
static const struct layout labels = { .picks = label_picks, .paging = &paging_limit };
static const struct layout one_branch = { .picks = branch_picks };
static const struct layout branches = { .picks = branch_picks, .paging = &paging_limit };
static const struct layout pulls = { .picks = github_pull_picks,
                                     .paging = &paging_limit,
                                     .absent_on_404 = true };

static int connect_to(struct scm *scm, struct err *err)
{
    struct http_tls tls = { .insecure = json_is_true(json_at(scm->spec, "insecure")) };

    scm_set_base(scm, NULL, "/api/v1");
    scm->connection = connection_new("gitea", scm_json_headers);
    connection_set_tls(scm->connection, &tls);
    access_proxy(scm);
    return access_token(scm, "Authorization: token ", "GITEA_TOKEN", err);
}

static int list_repos(struct scm *scm, const json_t **out, struct err *err)
{
    return scm_get(scm, REQUEST(&repos, "/orgs/{}/repos", scm_text(scm, "owner")), out, err);
}

#define OWNER_AND_NAME(scm, repo) scm_text(scm, "owner"), json_text_at(repo, "name")

static int complete_repo(struct scm *scm, json_t *repo, struct err *err)
{
    const json_t *found = NULL;
    if (scm_get(scm, REQUEST(&labels, "/repos/{}/{}/labels", OWNER_AND_NAME(scm, repo)), &found,
                err) < 0)
        return -1;

    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(found); i++)
        json_array_append(names, json_at(json_array_get(found, i), "name"));
    json_object_set_new(repo, "labels", names);
    return 0;
}

static int default_branch(struct scm *scm, const json_t *repo, const json_t **out, struct err *err)
{
    return scm_get(scm,
                   REQUEST(&one_branch, "/repos/{}/{}/branches/{/}", OWNER_AND_NAME(scm, repo),
                           json_text_at(repo, "defaultBranch")),
                   out, err);
}

static int list_branches(struct scm *scm, const json_t *repo, const json_t **out, struct err *err)
{
    return scm_get(scm, REQUEST(&branches, "/repos/{}/{}/branches", OWNER_AND_NAME(scm, repo)), out,
                   err);
}

static int has_path(struct scm *scm, const json_t *repo, const json_t *branch, const char *path,
                    struct err *err)
{
    return scm_exists(scm,
                      REQUEST(NULL, "/repos/{}/{}/contents/{/}?ref={}", OWNER_AND_NAME(scm, repo),
                              path, json_text_at(branch, "name")),
                      err);
}

static int list_pulls(struct scm *scm, const json_t **out, struct err *err)
{
    return scm_get(scm,
                   REQUEST(&pulls, "/repos/{}/{}/pulls?state=open", scm_text(scm, "owner"),
                           scm_text(scm, "repo")),
                   out, err);
}

const struct scm_provider gitea_provider = {
    .repos_key = "gitea",
    .repos_need = { "api", "owner" },
    .pulls_key = "gitea",
    .pulls_need = { "api", "owner", "repo" },
    .owner_key = "owner",
    .connect = connect_to,
    .list_repos = list_repos,
    .complete_repo = complete_repo,
    .default_branch = default_branch,
    .list_branches = list_branches,
    .has_path = has_path,
    .id_type = ID_INT,
    .list_pulls = list_pulls,
    .checks_labels = true,
    .nil_labels = true,
};
