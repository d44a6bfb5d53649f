/* label.h: what Kubernetes accepts as a label. */
#pragma once
#include "support/err.h"
#include "support/str.h"

int label_check_key(struct str key, struct err *err);
int label_check_value(struct str value, struct err *err);
