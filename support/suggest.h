/* suggest.h: the known word that a mistyped one most likely meant. */
#pragma once
#include "support/str.h"

/* Start with { .word = typed }, offer each known word, then read `best`. */
struct suggestion {
    struct str word;
    const char *best; /* NULL if none is near; borrowed from the offers */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
