/* transport.h: how the remote, its credentials and its trust reach git and ssh: by their
 * environment and by private files, never by arguments. */
#pragma once
#include "inputs/git/environment.h"

/* The name under which an online command finds the remote. */
#define GIT_REMOTE "origin"

/* For an environment that was started with GIT_ONLINE. */
int git_transport_set_up(struct git_environment *env, struct err *err);
