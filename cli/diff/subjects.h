/* subjects.h: the sets that a diff is about. */
#pragma once
#include "cli/diff/forecast.h"
#include "cli/documents.h"

/* One set as the controller would see it. */
struct subject {
    const json_t *set; /* with a valid name and namespace */
    struct outlook *outlook;

    /* From its status in the cluster. */
    int64_t held_since;
    struct str progress;
};

/* Zero is empty. */
struct subjects {
    struct subject *items;
    size_t count;
    size_t capacity;
};

void subjects_free(struct subjects *subjects);

/* Gives each set of `documents` an outlook, and adds it unless Kubernetes would refuse its
 * metadata. Of several with one name, the last counts, as when they are applied. */
void subjects_add_documents(struct subjects *subjects, const struct documents *documents,
                            struct forecast *forecast);
