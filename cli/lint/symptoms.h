/* symptoms.h: output that is seldom meant: <no value>, 1.234567e+06, and tags left as they are. */
#pragma once
#include "cli/lint/review.h"

struct row {
    struct review *review;
    struct value value;
    const char *description; /* "row 2 (name=web)" */
};

/* A quick test of a rendered Application. */
bool symptoms_show_in(const struct review *review, const json_t *json);
/* Reports the passages that gave the row's Application its symptoms. */
void symptoms_diagnose(const struct row *row, const json_t *application);

/* For a set whose rows cannot be had: reports what the elements of its lists will cause. */
void symptoms_foresee(struct review *review);
