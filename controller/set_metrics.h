/* set_metrics.h: the metrics about sets, the reference's and ours. */
#pragma once
#include "controller/set.h"

void set_metrics_note_pass(const struct set *set, uint64_t duration_ms);
void set_metrics_forget(const struct set *set);

/* Brings the gauges up to date; called before each scrape. */
void set_metrics_collect(const struct controller *controller);
