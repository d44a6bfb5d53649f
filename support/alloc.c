#include "support/alloc.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

NONNULL_RESULT static void *checked(void *p)
{
    if (!p) {
        (void)fputs("appsetd: out of memory\n", stderr);
        abort();
    }
    return p;
}

void *xmalloc(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xrealloc(void *p, size_t size)
{
    return checked(realloc(p, MAX(size, 1)));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xformat(const char *format, ...)
{
    char *text = NULL;
    va_list args;

    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}

void *xgrow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    *capacity = MAX(MAX(needed, 4), *capacity + *capacity / 2);
    return checked(reallocarray(items, *capacity, item_size));
}
