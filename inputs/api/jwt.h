/* jwt.h: signed JSON Web Tokens. */
#pragma once
#include "support/json.h"

/* Appends a token signed with RS256. `private_key` is unencrypted PEM, PKCS #1 or #8. `key_id`
 * is the header's "kid", or NULL. */
int jwt_sign(struct buf *out, const json_t *claims, struct str private_key, const char *key_id,
             struct err *err);
