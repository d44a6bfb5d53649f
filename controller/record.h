/* record.h: what is kept of an ApplicationSet in the cluster. */
#pragma once
#include "controller/plan/blob.h"
#include "controller/plan/envelope.h"
#include "support/digest.h"

/* Zero is empty. */
struct record {
    struct blob *uid;
    uint64_t version;
    bool terminating;

    /* JSON text. */
    struct blob *spec;
    struct blob *annotations; /* only appsetd's own */
    struct blob *refresh;     /* the value of the refresh annotation, or NULL */
    struct blob *finalizers;
    struct blob *labels;
    struct blob *conditions;
    bool has_annotations; /* of any kind */

    struct digest definition; /* of all that generating and rendering read */
    struct digest applied;    /* changes whenever a user applies the set */
    struct digest status;
};

enum record_change {
    RECORD_DEFINITION = 1,
    RECORD_METADATA = 2,
    RECORD_STATUS = 4,
    RECORD_REFRESH = 8, /* the refresh annotation has come, changed or gone */
};

/* Returns a union of enum record_change. */
unsigned record_update(struct record *record, const struct envelope *envelope);
void record_free(struct record *record);

/* The JSON text of the value of one of `annotations`, or an empty str. */
struct str record_annotation(const struct record *record, const char *name);
bool record_has_finalizer(const struct record *record, const char *name);

/* Appends the set as JSON text. `key` is its "namespace/name". */
void record_write(struct buf *out, const struct record *record, const char *key);
