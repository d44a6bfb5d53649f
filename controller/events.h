/* events.h: Kubernetes Events about sets. They are a courtesy, so one that fails is dropped. */
#pragma once
#include "controller/set.h"

enum event_type { EVENT_NORMAL, EVENT_WARNING };

struct events *events_open(struct controller *controller);
/* Accepts NULL. */
void events_close(struct events *events);

void events_record(const struct set *set, enum event_type type, const char *reason,
                   const char *message);

/* Many Applications in one message. Zero is none; free `names`. */
struct tally {
    size_t count;
    struct buf names;
};
void tally_add(struct tally *tally, const char *name);
/* `created Application "a"`, or `created 7 Applications: a, b, c, d, e and 2 more`; to be freed. */
char *tally_describe(const struct tally *tally, const char *verb);
