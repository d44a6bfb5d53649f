/* secrets.h: the webhook secrets of argocd-secret, kept current. */
#pragma once
#include "inputs/inputs.h"
#include "support/err.h"

struct webhook_secrets;

struct webhook_secrets *webhook_secrets_open(struct inputs *inputs);
/* Accepts NULL. */
void webhook_secrets_close(struct webhook_secrets *secrets);

/* The keys that are set, with references resolved; borrowed until the loop's next turn. Fails while
 * they are not known. */
int webhook_secrets_get(const struct webhook_secrets *secrets, const json_t **out, struct err *err);
