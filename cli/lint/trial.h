/* trial.h: one generator of a set, run by the controller's engine with no network. */
#pragma once
#include "cli/lint/review.h"

/* Zero is empty. */
struct trial {
    json_t *set;
    struct warnings warnings;
    struct expansion *expansion;
};

enum trial_outcome { TRIAL_RAN, TRIAL_FAILED, TRIAL_LACKS_INPUTS };

/* Runs `item`, an item of `generators`, as if the set had no other. The address in an error starts
 * at that item. Free the trial whatever the outcome. */
enum trial_outcome trial_run(struct review *review, const json_t *item, struct trial *out,
                             struct err *err);
/* The same for an item that reads nothing, with $NAME left as it is. */
enum trial_outcome trial_run_literal(struct review *review, const json_t *item, struct trial *out,
                                     struct err *err);
void trial_free(struct trial *trial);
#define autotrial CLEANUP(trial_free) struct trial

/* Makes the address in an error of the expansion start at the item. */
void trial_readdress(struct err *err);
