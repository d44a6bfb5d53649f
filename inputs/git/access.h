/* access.h: how credentials and trust reach git and ssh: by their environment and by private files,
 * never by arguments. */
#pragma once
#include "inputs/git/cache.h"
#include "inputs/git/url.h"
#include "support/arena.h"
#include "support/json.h"

/* The name under which an online command finds the remote. */
#define GIT_REMOTE "origin"

enum git_reach {
    GIT_OFFLINE, /* no network, no credentials and nobody's configuration */
    GIT_ONLINE,  /* with the remote */
    GIT_AS_USER, /* offline, with the configuration of whoever runs us */
};

struct git_access {
    const struct inputs_options *options;
    struct git_cache *cache;
    const json_t *remote; /* NULL if nothing goes online */
    struct git_url url;
    json_t *token;   /* from git_token_ask(), or NULL */
    bool redirected; /* the server sent us elsewhere, so a password waits until it is asked for */
    struct git_folder store;   /* may be no folder */
    struct git_folder scratch; /* claimed when first needed */
};

/* A whole environment, in `arena`. `extra` has more "NAME=value", or is NULL. */
int git_environment(struct arena *arena, struct git_access *access, enum git_reach reach,
                    const char *const *extra, const char *const **out, struct err *err);

/* Writes a file into the scratch folder, and gives its path, which lives in `arena`. */
int git_scratch_write(struct arena *arena, struct git_access *access, const char *name,
                      struct str text, const char **path, struct err *err);

/* Whether a redirect that was refused can be followed without showing credentials to its target. */
bool git_can_follow_redirect(const struct git_access *access);
bool git_has_login(const struct git_access *access);

/* Appends `text` with the remote's secrets blotted out. */
void git_redact(struct buf *out, const struct git_access *access, struct str text);

enum git_trust { GIT_TRUST_TLS, GIT_TRUST_SSH, GIT_TRUST_GPG };
/* The folder in which Argo CD's ConfigMap of that kind is mounted, for the caller to free. */
NONNULL_RESULT char *git_trust_folder(const struct inputs_options *options, enum git_trust trust);
/* Appends the certificates that Argo CD has for `host`, if any. */
int git_read_ca(const struct git_access *access, struct str host, struct buf *out, struct err *err);
