/* interest.h: which objects of a list a reader uses, so that a change in others can pass it by. */
#pragma once
#include "kube/selector.h"

/* Zero is none of them. */
struct interest {
    json_t *selectors; /* the keys of an object, as selector_write() gives them */
    bool is_in_all;
};

/* Adds the objects whose `labels` match, or all for NULL. */
void interest_add(struct interest *interest, const struct selector *selector);
void interest_free(struct interest *interest);

/* False only if those objects are the same, and in the same order, in both arrays. */
bool interest_is_touched(const struct interest *interest, const json_t *before,
                         const json_t *after);
