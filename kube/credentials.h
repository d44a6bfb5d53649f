/* credentials.h: a kubeconfig user's current proof of identity, from its files or its plugin. */
#pragma once
#include <uv.h>

#include "kube/config.h"

struct credentials;

struct proof {
    struct buf authorization; /* a whole header, or empty */
    struct buf certificate;
    struct buf key;
    unsigned serial; /* changes with each renewal */
};

/* A plugin has finished; `failure` is NULL if there is a proof now. */
typedef void credentials_fn(const char *failure, void *arg);

/* Borrows `config`. */
int credentials_open(uv_loop_t *loop, const struct kube_config *config, credentials_fn *fn,
                     void *arg, struct credentials **out, struct err *err);
/* Accepts NULL, and may be called from `fn`. */
void credentials_close(struct credentials *credentials);

/* Valid until the next call. NULL while a plugin runs, and then `fn` follows from the loop. */
const struct proof *credentials_get(struct credentials *credentials);

/* The server refused the proof with that serial. Returns whether a newer one can be had. */
bool credentials_refused(struct credentials *credentials, unsigned serial);
