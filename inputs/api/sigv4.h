/* sigv4.h: AWS Signature Version 4. */
#pragma once
#include "inputs/api/url.h"
#include "support/json.h"

struct sigv4 {
    const char *key_id;
    const char *secret;
    const char *session; /* may be empty */
    const char *region;
    const char *service;
    int64_t now; /* seconds since 1970 */
};

/* Signs a POST that has no query string. `headers` is an array of "Name: value" with distinct
 * names; it gains the date, the session token and the signature, which covers them all. */
void sigv4_sign_post(const struct sigv4 *signing, const struct url *url, struct str body,
                     json_t *headers);
