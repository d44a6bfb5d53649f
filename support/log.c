#include "support/log.h"

#include <stdio.h>

#include "support/clock.h"
#include "support/json.h"

static enum log_level least_level = LOG_LEVEL_WARNING;
static enum log_format line_format = LOG_FORMAT_TEXT;

void log_configure(enum log_level least, enum log_format format)
{
    least_level = least;
    line_format = format;
}

/* Values are quoted in both formats, so that users' text cannot forge a line. */
static void add_field(struct buf *line, const char *name, struct str value)
{
    if (line_format == LOG_FORMAT_JSON)
        buf_format(line, "%c\"%s\":", line->len ? ',' : '{', name);
    else
        buf_format(line, "%s%s=", line->len ? " " : "", name);
    json_write_string(line, value);
}

void log_write(enum log_level level, const char *set, const char *format, ...)
{
    static const char *const level_names[] = { "debug", "info", "warning", "error" };

    if (level < least_level)
        return;

    struct timestamp now = timestamp_format(clock_unix());
    autobuf message = { 0 };
    autobuf line = { 0 };
    va_list args;

    va_start(args, format);
    buf_vformat(&message, format, args);
    va_end(args);

    add_field(&line, "time", str_of(now.text));
    if (line_format == LOG_FORMAT_JSON)
        add_field(&line, "level", str_of(level_names[level]));
    else
        buf_format(&line, " level=%s", level_names[level]);
    add_field(&line, "msg", buf_str(&message));
    if (set)
        add_field(&line, "applicationset", str_of(set));
    buf_add_text(&line, line_format == LOG_FORMAT_JSON ? "}\n" : "\n");
    (void)fwrite(line.data, 1, line.len, stderr);
}
