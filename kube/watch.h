/* watch.h: lists one resource, then follows its changes, for as long as it is open.
 * Objects are handed over as text, one at a time, so that a list is never held whole. */
#pragma once
#include "kube/client.h"

struct watch;

enum watch_event {
    WATCH_LIST_STARTED, /* a list begins, or begins again; any earlier unfinished one is void */
    WATCH_LISTED,       /* one object of the list */
    WATCH_LIST_ENDED,   /* the list was whole: what it did not name is gone */
    WATCH_CHANGED,      /* added or modified */
    WATCH_DELETED,
    WATCH_FAILED,      /* `text` says why; the watch tries again by itself */
    WATCH_INTERRUPTED, /* changes have stopped coming, through no fault: the watch expired, say */
    WATCH_FOLLOWING,   /* changes have been coming for long enough that none is still missing */
};

static inline bool watch_event_has_object(enum watch_event event)
{
    return event == WATCH_LISTED || event == WATCH_CHANGED || event == WATCH_DELETED;
}

/* `text` is one JSON object (items of a list may lack kind and apiVersion), borrowed. */
typedef void watch_fn(enum watch_event event, struct str text, void *arg);

/* A busy watch has a connection of its own. While its events come in quick succession, they are
 * read ten times a second, which takes a third of the CPU. */
enum watch_traffic { WATCH_QUIET, WATCH_BUSY };

/* `path` is a collection, with selectors as its query if any; it is copied. Borrows `kube` and
 * `arg` until watch_close(). `fn` runs from the loop, never from inside this call. */
struct watch *watch_open(struct kube *kube, const char *path, enum watch_traffic traffic,
                         watch_fn *fn, void *arg);

/* Accepts NULL, and may be called from `fn`. No event follows. */
void watch_close(struct watch *watch);
