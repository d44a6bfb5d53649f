/* rehearsal.h: runs the controller's planner for sets, and carries its plans out on a store in
 * place of a cluster. So each set meets the Applications that the others leave. */
#pragma once
#include "cli/diff/subjects.h"
#include "cli/preview.h"
#include "controller/plan/store.h"

enum scene {
    SCENE_CLUSTER, /* the store holds a cluster's Applications */
    SCENE_BASE,    /* the store is to get the Applications that the sets would have by now */
    SCENE_OFFLINE, /* the store holds those */
};

struct rehearsal {
    enum scene scene;
    const struct controller_options *options;
    struct preview *preview;
    struct store *store;
    struct forecast *forecast;
};

/* Fills each subject's outlook. A free name goes to the first set, by name, that wants it. In
 * SCENE_BASE, an Application that cannot be written is left out without a fault. */
void rehearse(const struct rehearsal *rehearsal, struct subjects *subjects);

/* The same for a set that is deleted. */
void rehearse_removal(const struct rehearsal *rehearsal, const struct subject *subject);
