/* config.h: finds the API server and who we are to it. */
#pragma once
#include "kube/options.h"
#include "support/json.h"

/* `cluster` and `user` are objects as a kubeconfig has them, with the options laid over them. Their
 * paths no longer depend on the kubeconfig's folder. */
struct kube_config {
    json_t *cluster;
    json_t *user;
    char *namespace;
    char *pod_namespace; /* NULL outside a pod */
};

/* From the first there is of: the options' kubeconfig, the files of $KUBECONFIG, the pod's service
 * account, and ~/.kube/config. `config` starts as zero, and is to be freed even after a failure. */
int kube_config_load(const struct kube_options *options, struct kube_config *config,
                     struct err *err);
void kube_config_free(struct kube_config *config);

/* Appends the PEM text of the member "KEY-data", else of the file that the member KEY names. */
int kube_config_pem(const json_t *entry, const char *key, struct buf *out, struct err *err);
