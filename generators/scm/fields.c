/* fields.c: the fields of the scmProvider and pullRequest generators. */
#include "generators/fields.h"

static const struct field secret_key_fields[] = {
    { "secretName", &string_type, FIELD_REQUIRED, "A Secret in the set's namespace." },
    { "key", &string_type, FIELD_REQUIRED, "The key to read." },
    { 0 },
};

static const struct field config_map_key_fields[] = {
    { "configMapName", &string_type, FIELD_REQUIRED, "A ConfigMap in the set's namespace." },
    { "key", &string_type, FIELD_REQUIRED, "The key to read." },
    { 0 },
};

#define SECRET_KEY OBJECT_OF(secret_key_fields)

static const struct field basic_auth_fields[] = {
    { "username", &string_type, FIELD_REQUIRED, "The user." },
    { "passwordRef", SECRET_KEY, FIELD_REQUIRED, "The password." },
    { 0 },
};

static const struct field bearer_token_fields[] = {
    { "tokenRef", SECRET_KEY, FIELD_REQUIRED, "The access token." },
    { 0 },
};

static const struct field github_fields[] = {
    { "organization", &string_type, FIELD_REQUIRED, "The organisation to list." },
    { "api", &string_type, 0, "The API of a GitHub Enterprise server." },
    { "tokenRef", SECRET_KEY, FIELD_POINTER, "The access token." },
    { "appSecretName", &string_type, 0, "A Secret with a GitHub App's credentials." },
    { "allBranches", &boolean_type, 0, "Give a row for every branch." },
    { "excludeArchivedRepos", &boolean_type, 0, "Leave out archived repositories." },
    { 0 },
};

static const struct field gitlab_fields[] = {
    { "group", &string_type, FIELD_REQUIRED, "The group's id or full path." },
    { "api", &string_type, 0, "The URL of a self-hosted GitLab." },
    { "tokenRef", SECRET_KEY, FIELD_POINTER, "The access token." },
    { "caRef", OBJECT_OF(config_map_key_fields), FIELD_POINTER, "Certificates to trust, as PEM." },
    { "insecure", &boolean_type, 0, "Do not check the server's certificate." },
    { "allBranches", &boolean_type, 0, "Give a row for every branch." },
    { "includeSubgroups", &boolean_type, 0, "List its subgroups too." },
    { "includeSharedProjects", &boolean_type, FIELD_POINTER,
      "List projects shared with the group; true by default." },
    { "includeArchivedRepos", &boolean_type, 0, "List archived projects too." },
    { "topic", &string_type, 0, "List only the projects with this topic." },
    { 0 },
};

static const struct field gitea_fields[] = {
    { "owner", &string_type, FIELD_REQUIRED, "The organisation to list." },
    { "api", &string_type, FIELD_REQUIRED, "The server's URL." },
    { "tokenRef", SECRET_KEY, FIELD_POINTER, "The access token." },
    { "insecure", &boolean_type, 0, "Do not check the server's certificate." },
    { "allBranches", &boolean_type, 0, "Give a row for every branch." },
    { "excludeArchivedRepos", &boolean_type, 0, "Leave out archived repositories." },
    { 0 },
};

static const struct field bitbucket_fields[] = {
    { "owner", &string_type, FIELD_REQUIRED, "The workspace to list." },
    { "user", &string_type, FIELD_REQUIRED, "The user to log in as." },
    { "appPasswordRef", SECRET_KEY, FIELD_REQUIRED, "That user's app password." },
    { "allBranches", &boolean_type, 0, "Give a row for every branch." },
    { 0 },
};

static const struct field bitbucket_server_fields[] = {
    { "project", &string_type, FIELD_REQUIRED, "The key of the project to list." },
    { "api", &string_type, FIELD_REQUIRED, "The URL of the server's REST API." },
    { "basicAuth", OBJECT_OF(basic_auth_fields), FIELD_POINTER, "Log in with a password." },
    { "bearerToken", OBJECT_OF(bearer_token_fields), FIELD_POINTER, "Log in with a token." },
    { "caRef", OBJECT_OF(config_map_key_fields), FIELD_POINTER, "Certificates to trust, as PEM." },
    { "insecure", &boolean_type, 0, "Do not check the server's certificate." },
    { "allBranches", &boolean_type, 0, "Give a row for every branch." },
    { 0 },
};

static const struct field azure_fields[] = {
    { "organization", &string_type, FIELD_REQUIRED, "The organisation." },
    { "teamProject", &string_type, FIELD_REQUIRED, "The project to list." },
    { "api", &string_type, 0, "The URL of a self-hosted server." },
    { "accessTokenRef", SECRET_KEY, FIELD_REQUIRED, "A personal access token." },
    { "allBranches", &boolean_type, 0, "Give a row for every branch." },
    { 0 },
};

static const struct field tag_filter_fields[] = {
    { "key", &string_type, FIELD_REQUIRED, "A tag that the repository must have." },
    { "value", &string_type, 0, "Its value; any by default." },
    { 0 },
};

static const struct field code_commit_fields[] = {
    { "region", &string_type, 0, "The region; the controller's by default." },
    { "role", &string_type, 0, "A role to assume, as an ARN." },
    { "tagFilters", LIST_OF(OBJECT_OF(tag_filter_fields)), 0,
      "List only the repositories with these tags." },
    { "allBranches", &boolean_type, 0, "Give a row for every branch." },
    { 0 },
};

static const struct field repository_filter_fields[] = {
    { "repositoryMatch", &string_type, FIELD_POINTER,
      "A regular expression for the repository's name." },
    { "labelMatch", &string_type, FIELD_POINTER, "One for any of its labels." },
    { "branchMatch", &string_type, FIELD_POINTER, "One for the branch's name." },
    { "pathsExist", &string_list_type, 0, "Paths that the branch must have." },
    { "pathsDoNotExist", &string_list_type, 0, "Paths that it must not have." },
    { 0 },
};

static const struct field scm_provider_fields[] = {
    { "github", OBJECT_OF(github_fields), FIELD_POINTER, "Ask GitHub." },
    { "gitlab", OBJECT_OF(gitlab_fields), FIELD_POINTER, "Ask GitLab." },
    { "gitea", OBJECT_OF(gitea_fields), FIELD_POINTER, "Ask Gitea." },
    { "bitbucket", OBJECT_OF(bitbucket_fields), FIELD_POINTER, "Ask Bitbucket Cloud." },
    { "bitbucketServer", OBJECT_OF(bitbucket_server_fields), FIELD_POINTER,
      "Ask Bitbucket Data Center." },
    { "azureDevOps", OBJECT_OF(azure_fields), FIELD_POINTER, "Ask Azure DevOps." },
    { "awsCodeCommit", OBJECT_OF(code_commit_fields), FIELD_POINTER, "Ask AWS CodeCommit." },
    { "filters", LIST_OF(OBJECT_OF(repository_filter_fields)), 0,
      "Which repositories and branches give rows." },
    { "cloneProtocol", &string_type, 0, "The kind of URL that rows get: ssh or https." },
    REQUEUE_FIELD,
    VALUES_FIELD,
    TEMPLATE_FIELD,
    { 0 },
};

const struct field_type scm_provider_type = { .kind = FIELD_OBJECT, .fields = scm_provider_fields };

static const struct field github_pull_fields[] = {
    { "repo", &string_type, FIELD_REQUIRED, "The repository." },
    { "owner", &string_type, FIELD_REQUIRED, "Its user or organisation." },
    { "api", &string_type, 0, "The API of a GitHub Enterprise server." },
    { "tokenRef", SECRET_KEY, FIELD_POINTER, "The access token." },
    { "appSecretName", &string_type, 0, "A Secret with a GitHub App's credentials." },
    { "labels", &string_list_type, 0, "Labels that a pull request must all have." },
    { 0 },
};

static const struct field gitlab_pull_fields[] = {
    { "project", &string_type, FIELD_REQUIRED, "The project's id or full path." },
    { "api", &string_type, 0, "The URL of a self-hosted GitLab." },
    { "tokenRef", SECRET_KEY, FIELD_POINTER, "The access token." },
    { "caRef", OBJECT_OF(config_map_key_fields), FIELD_POINTER, "Certificates to trust, as PEM." },
    { "insecure", &boolean_type, 0, "Do not check the server's certificate." },
    { "labels", &string_list_type, 0, "Labels that a pull request must all have." },
    { "pullRequestState", &string_type, 0, "opened, closed, merged or locked; any by default." },
    { 0 },
};

static const struct field gitea_pull_fields[] = {
    { "repo", &string_type, FIELD_REQUIRED, "The repository." },
    { "owner", &string_type, FIELD_REQUIRED, "Its user or organisation." },
    { "api", &string_type, FIELD_REQUIRED, "The server's URL." },
    { "tokenRef", SECRET_KEY, FIELD_POINTER, "The access token." },
    { "insecure", &boolean_type, 0, "Do not check the server's certificate." },
    { "labels", &string_list_type, 0, "Labels that a pull request must all have." },
    { 0 },
};

static const struct field bitbucket_pull_fields[] = {
    { "repo", &string_type, FIELD_REQUIRED, "The repository." },
    { "owner", &string_type, FIELD_REQUIRED, "Its workspace." },
    { "api", &string_type, 0, "The API's URL; Bitbucket Cloud's by default." },
    { "basicAuth", OBJECT_OF(basic_auth_fields), FIELD_POINTER, "Log in with a password." },
    { "bearerToken", OBJECT_OF(bearer_token_fields), FIELD_POINTER, "Log in with a token." },
    { 0 },
};

static const struct field bitbucket_server_pull_fields[] = {
    { "repo", &string_type, FIELD_REQUIRED, "The repository." },
    { "project", &string_type, FIELD_REQUIRED, "Its project's key." },
    { "api", &string_type, FIELD_REQUIRED, "The URL of the server's REST API." },
    { "basicAuth", OBJECT_OF(basic_auth_fields), FIELD_POINTER, "Log in with a password." },
    { "bearerToken", OBJECT_OF(bearer_token_fields), FIELD_POINTER, "Log in with a token." },
    { "caRef", OBJECT_OF(config_map_key_fields), FIELD_POINTER, "Certificates to trust, as PEM." },
    { "insecure", &boolean_type, 0, "Do not check the server's certificate." },
    { 0 },
};

static const struct field azure_pull_fields[] = {
    { "repo", &string_type, FIELD_REQUIRED, "The repository." },
    { "project", &string_type, FIELD_REQUIRED, "Its project." },
    { "organization", &string_type, FIELD_REQUIRED, "Its organisation." },
    { "api", &string_type, 0, "The URL of a self-hosted server." },
    { "tokenRef", SECRET_KEY, FIELD_POINTER, "The access token." },
    { "labels", &string_list_type, 0, "Labels that a pull request must all have." },
    { 0 },
};

static const struct field pull_filter_fields[] = {
    { "branchMatch", &string_type, FIELD_POINTER, "A regular expression for the source branch." },
    { "targetBranchMatch", &string_type, FIELD_POINTER, "One for the target branch." },
    { "titleMatch", &string_type, FIELD_POINTER, "One for the title." },
    { 0 },
};

static const struct field pull_request_fields[] = {
    { "github", OBJECT_OF(github_pull_fields), FIELD_POINTER, "Ask GitHub." },
    { "gitlab", OBJECT_OF(gitlab_pull_fields), FIELD_POINTER, "Ask GitLab." },
    { "gitea", OBJECT_OF(gitea_pull_fields), FIELD_POINTER, "Ask Gitea." },
    { "bitbucket", OBJECT_OF(bitbucket_pull_fields), FIELD_POINTER, "Ask Bitbucket Cloud." },
    { "bitbucketServer", OBJECT_OF(bitbucket_server_pull_fields), FIELD_POINTER,
      "Ask Bitbucket Data Center." },
    { "azuredevops", OBJECT_OF(azure_pull_fields), FIELD_POINTER, "Ask Azure DevOps." },
    { "filters", LIST_OF(OBJECT_OF(pull_filter_fields)), 0,
      "A pull request gives a row if it passes any of these." },
    { "continueOnRepoNotFoundError", &boolean_type, 0,
      "Take a missing repository as one with no pull requests." },
    REQUEUE_FIELD,
    VALUES_FIELD,
    TEMPLATE_FIELD,
    { 0 },
};

const struct field_type pull_request_type = { .kind = FIELD_OBJECT, .fields = pull_request_fields };
