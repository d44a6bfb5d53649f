/* layout.h: what an API's reply must look like, and the little of it that is kept. */
#pragma once
#include "support/json.h"

struct paging;

enum pick_type {
    PICK_TEXT,
    PICK_INTEGER,
    PICK_BOOLEAN,
    PICK_TEXTS, /* a list of strings, or one string from each object of a list on the path */
};

enum pick_need { PICK_REQUIRED, PICK_OPTIONAL };

/* One member of a flat result. An optional one that is absent or null is left out. */
struct pick {
    const char *name;
    const char *path; /* in the reply: "owner.login"; "" is the item itself */
    enum pick_type type;
    enum pick_need need;
};

enum layout_form {
    LAYOUT_PICKS,  /* an object of `picks`; with `paging`, a list of such objects */
    LAYOUT_EXISTS, /* true, for any JSON object or list */
    LAYOUT_JSON,   /* all of the reply */
    LAYOUT_TEXT,   /* the body as a string */
};

/* Always a static constant: its address is part of a request's identity. */
struct layout {
    enum layout_form form;
    const struct pick *picks; /* ends with a NULL name; the first tells a list's items apart */
    const struct paging *paging;
    const char *items; /* the member that holds the list; NULL if the reply is the list */

    /* These replies to the first request give null. Any other error status is a failure. */
    bool absent_on_404;
    bool absent_on_empty;
    const char *const *absent_on_faults; /* types, or parts of messages; NULL-terminated */
};

/* Reads one reply's body, which has no white space around it. *out is a new reference. */
int layout_read(const struct layout *layout, struct str body, json_t **out, struct err *err);
