/* envelope.h: the parts of a Kubernetes object's text, found in one scan. */
#pragma once
#include "controller/plan/key.h"
#include "support/json_scan.h"

/* Borrowed from the text; empty if absent. */
struct envelope {
    /* Without their quotes. */
    struct str namespace;
    struct str name;
    struct str uid;
    struct str created;

    /* JSON text. */
    struct str generation;
    struct str deleted;
    struct str annotations;
    struct str finalizers;
    struct str labels;
    struct str owners;
    struct str operation;
    struct str spec;
    struct str status;

    uint64_t version; /* resourceVersion; 0 if it is no number */
};

/* False if the text is no object with a name. */
bool envelope_open(struct str text, struct envelope *out);

/* Appends its key. */
void envelope_key(struct buf *out, const struct envelope *envelope);
