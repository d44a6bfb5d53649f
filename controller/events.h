/* events.h: Kubernetes Events about sets. They are a courtesy, so one that fails is dropped. */
#pragma once
#include "controller/set.h"

enum event_type { EVENT_NORMAL, EVENT_WARNING };

struct events *events_open(struct controller *controller);
/* Accepts NULL. */
void events_close(struct events *events);

void events_record(const struct set *set, enum event_type type, const char *reason,
                   const char *message);
