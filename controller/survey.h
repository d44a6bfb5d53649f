/* survey.h: keeps the controller's site (plan/site.h) current. */
#pragma once
#include "controller/context.h"

struct survey;

/* `on_read` runs from the loop each time `controller->site` has been replaced. */
struct survey *survey_open(struct controller *controller,
                           void (*on_read)(struct controller *controller));
/* Accepts NULL. */
void survey_close(struct survey *survey);
