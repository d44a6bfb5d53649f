/* envelope.h: the parts of a Kubernetes object's text, found in one scan. */
#pragma once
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

/* Appends "namespace/name". */
void envelope_key(struct buf *out, const struct envelope *envelope);

/* Adds a member to the JSON object that is open at the end of `out`, unless `value` is empty. */
void add_raw_member(struct buf *out, const char *key, struct str value);

/* Appends the API path of the object of Argo CD's whose key is "namespace/name". With no name it
 * is the path of the collection. */
void add_argo_path(struct buf *out, const char *resource, struct str key);
