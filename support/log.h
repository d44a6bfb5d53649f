/* log.h: one line per event on standard error, from any thread. */
#pragma once
#include <stdbool.h>

#include "support/alloc.h"

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR };
enum log_format { LOG_FORMAT_TEXT, LOG_FORMAT_JSON };

/* Call before starting threads. Until then, warnings and errors are written as text. */
void log_configure(enum log_level least, enum log_format format);

/* `set` is the "namespace/name" of the ApplicationSet concerned, or NULL. */
PRINTF(3, 4) void log_write(enum log_level level, const char *set, const char *format, ...);

#define log_debug(...) log_write(LOG_LEVEL_DEBUG, NULL, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, NULL, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, NULL, __VA_ARGS__)
#define log_error(...) log_write(LOG_LEVEL_ERROR, NULL, __VA_ARGS__)
