/* set.h: what a Helm parameter means once Argo CD has passed it to `helm --set`. Where these fail,
 * the error says why the parameter cannot be written as a value. */
#pragma once
#include "support/json.h"

/* *out is a new list of steps: hosts[0].host gives ["hosts", 0, "host"]. */
int helm_set_read_name(struct str name, json_t **out, struct err *err);

/* *out is a new reference. With `force_string` it is read as by --set-string. */
int helm_set_read_value(struct str text, bool force_string, json_t **out, struct err *err);
