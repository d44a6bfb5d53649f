/* merge.h: a JSON merge patch that merges named lists item by item. */
#pragma once
#include "template/patch/document.h"

/* `patch` is an object, or a string of YAML. An error starts with its path: "merge.spec.info: ". */
int merge_apply(const json_t *patch, struct document *document, struct err *err);
