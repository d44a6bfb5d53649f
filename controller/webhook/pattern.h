/* pattern.h: whether a generator's setting could stand for a given value.
 *
 * Of a setting with tags or variables, only the text before the first and after the last is sure to
 * be in the result; the rest counts as anything. Case is ignored. So the answers err towards yes,
 * which costs a needless refresh and never a missed one. */
#pragma once
#include "support/str.h"

bool pattern_is_literal(struct str setting);
bool pattern_allows(struct str setting, struct str value);

/* The same for a URL, against an address or a host. */
bool pattern_allows_address(struct str setting, struct str address);
bool pattern_allows_host(struct str setting, struct str host);

/* What the http, ssh and scp forms of a repository's URL share: "host/path" in lower case, without
 * user, port, "ssh.", "altssh." or ".git". For the caller to free. */
char *repo_address(struct str url);
