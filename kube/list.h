/* list.h: lists one resource once, page by page and object by object. */
#pragma once
#include "kube/watch.h"

struct kube_list;

/* As watch_open(), but the list is freed after its WATCH_LIST_ENDED or WATCH_FAILED. The text of
 * WATCH_LIST_ENDED is the list's resourceVersion. */
struct kube_list *kube_list_start(struct kube *kube, const char *path, watch_fn *fn, void *arg);

/* Accepts NULL, and may be called from `fn` for any event but the last. No event follows. */
void kube_list_cancel(struct kube_list *list);
