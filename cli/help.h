/* help.h: help for a terminal. */
#pragma once
#include "cli/command.h"
#include "cli/flag.h"
#include "support/buf.h"

#define PROGRAM_SUMMARY "Argo CD's ApplicationSet controller, and previews of what it will do"

void help_print_command(const struct command *command);

/* Appends "-o, --output yaml|json", or "NAME=N" for what has only a variable. */
void help_add_flag_name(struct buf *out, const struct flag *flag);
/* Appends what the flag does, with its default. */
void help_add_flag_text(struct buf *out, const struct flag *flag);
