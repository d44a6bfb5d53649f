/* manual.h: the man page, made from the tables of commands and flags. */
#pragma once

/* Prints it as roff. */
void manual_print(void);
