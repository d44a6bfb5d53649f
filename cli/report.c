#include "cli/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "support/utf8.h"

#define ERASE_LINE "\r\033[K"

static bool progress_is_shown;

static void clear_progress(void)
{
    if (progress_is_shown)
        fputs(ERASE_LINE, stderr);
    progress_is_shown = false;
}

void report_progress(size_t running, const char *kind)
{
    const char *terminal = getenv("TERM");

    clear_progress();
    if (running == 0 || !isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return;
    fprintf(stderr, "Fetching %s (%zu running)...", kind ? kind : "inputs", running);
    progress_is_shown = true;
}

void report_add_printable(struct buf *out, struct str text)
{
    while (text.len > 0) {
        int32_t c;

        text = str_slice(text, utf8_decode(text, &c), text.len);
        if (c == '\n')
            buf_add_text(out, "\\n");
        else if (c < ' ' || (c >= 0x7f && c < 0xa0))
            buf_format(out, "\\x%02x", (unsigned)c);
        else
            utf8_encode(out, c);
    }
}

void report(enum severity severity, const char *file, size_t line, const char *format, ...)
{
    autofree char *text = NULL;
    autobuf message = { 0 };
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    va_end(arguments);

    report_add_printable(&message, str_of(file ? file : PROGRAM));
    if (line > 0)
        buf_format(&message, ":%zu", line);
    buf_add_text(&message, severity == SEVERITY_ERROR ? ": error: " : ": warning: ");
    report_add_printable(&message, str_of(text));
    clear_progress();
    fprintf(stderr, "%s\n", buf_text(&message));
}
