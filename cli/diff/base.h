/* base.h: --base: earlier files stand in for the cluster. */
#pragma once
#include "cli/diff/rehearsal.h"

/* Zero is empty. */
struct base {
    struct documents documents;
    struct forecast forecast;
    struct subjects subjects;
};

/* Fills `store` with the Applications of the base's sets. Free *base whatever the result. */
int base_read(struct base *base, const struct settings *settings, struct store *store,
              struct err *err);
void base_free(struct base *base);

/* As rehearse(), but the base's sets that the forecast has no outlook for are deleted first. */
void base_rehearse(const struct base *base, const struct rehearsal *rehearsal,
                   struct subjects *subjects);
