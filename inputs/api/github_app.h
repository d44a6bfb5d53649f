/* github_app.h: installation tokens of GitHub Apps, shared and kept until shortly before they
 * expire. All calls belong to the loop's thread. */
#pragma once
#include "inputs/api/grant.h"
#include "support/http.h"

/* Unset members are NULL or empty. */
struct github_app {
    const char *api; /* the base, as written; unset is https://api.github.com */
    const char *id;
    const char *private_key;
    const char *installation_id;
    const char *account; /* with no installation_id: the organization or user to look for */
    struct http_tls tls;
    const char *proxy;
    const char *no_proxy;
};

/* Copies `app`. `fn` gets {"token": TEXT}; see grant.h for its terms and for cancelling. */
struct grant_wait *github_app_token(struct inputs *inputs, const struct github_app *app,
                                    grant_fn *fn, void *arg);
