#include "support/clock.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

#include "support/alloc.h"

uint64_t clock_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * SECOND_MS + now.tv_nsec / 1000000 + 1;
}

int64_t clock_unix(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec;
}

struct timestamp timestamp_format(int64_t unix_seconds)
{
    struct timestamp stamp = { 0 };
    time_t seconds = unix_seconds;
    struct tm fields;

    if (gmtime_r(&seconds, &fields))
        (void)strftime(stamp.text, sizeof(stamp.text), "%Y-%m-%dT%H:%M:%SZ", &fields);
    return stamp;
}

struct timestamp timestamp_now_micro(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);

    struct timestamp stamp = timestamp_format(now.tv_sec);
    size_t zone = strcspn(stamp.text, "Z");
    (void)snprintf(stamp.text + zone, sizeof(stamp.text) - zone, ".%06ldZ", now.tv_nsec / 1000);
    return stamp;
}

bool timestamp_parse(struct str text, int64_t *unix_seconds)
{
    autofree char *copy = str_dup(text);
    struct tm fields = { 0 };
    struct tm zone = { 0 };
    const char *rest = strptime(copy, "%Y-%m-%dT%H:%M:%S", &fields);

    if (!rest)
        return false;
    if (*rest == '.')
        while (isdigit((unsigned char)*++rest))
            continue;
    rest = strptime(rest, "%z", &zone);
    if (!rest || *rest)
        return false;
    *unix_seconds = timegm(&fields) - zone.tm_gmtoff;
    return true;
}
