/* tally.h: many Applications, or their faults, in one short message. Zero is none. */
#pragma once
#include "support/buf.h"

struct tally {
    size_t count;
    struct buf names; /* the first few */
};

void tally_add(struct tally *tally, const char *name);
void tally_free(struct tally *tally);

/* Appends "a, b, c, d, e and 2 more". */
void tally_write_names(struct buf *out, const struct tally *tally);
/* `created Application "a"`, or `created 3 Applications: a, b, c`; to be freed. */
char *tally_describe(const struct tally *tally, const char *verb);

struct faults {
    size_t count;
    char *first;
};

void faults_add(struct faults *faults, const char *application, const char *message);
void faults_free(struct faults *faults);

/* The first, and how many more there are, to be freed; NULL if there are none. */
char *faults_describe(const struct faults *faults);
