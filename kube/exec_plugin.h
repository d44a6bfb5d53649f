/* exec_plugin.h: the ExecCredential protocol, by which a kubeconfig's user gets credentials from a
 * program. */
#pragma once
#include "kube/config.h"
#include "support/process.h"

int exec_plugin_check(const struct kube_config *config, struct err *err);

struct process *exec_plugin_start(uv_loop_t *loop, const struct kube_config *config,
                                  process_done_fn *on_done, void *arg);

/* *status is a new reference, with a token or a certificate and its key. */
int exec_plugin_read(const struct kube_config *config, const struct process_result *result,
                     json_t **status, struct err *err);
