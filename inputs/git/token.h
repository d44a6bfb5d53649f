/* token.h: the short-lived tokens of remotes that log in as a GitHub App or a cloud identity. */
#pragma once
#include "inputs/api/grant.h"
#include "inputs/git/access.h"

/* `fn` gets {token, username if it matters} for basic authentication, or {bearerToken}; see grant.h
 * for its terms. *wait is NULL, and `fn` does not run, if the remote needs no token. */
int git_token_ask(struct inputs *inputs, const struct git_access *access, grant_fn *fn, void *arg,
                  struct grant_wait **wait, struct err *err);
