/* calendar.h: the Gregorian calendar, for years far beyond what struct tm holds. */
#pragma once
#include <stdint.h>

#define MINUTE_SECONDS 60
#define HOUR_SECONDS 3600
#define DAY_SECONDS 86400

struct civil {
    int64_t year;
    int month; /* from 1 */
    int day;
    int hour;
    int minute;
    int second;
    int weekday;  /* Sunday is 0 */
    int year_day; /* from 1 */
};

extern const char *const month_names[12];
extern const char *const weekday_names[7];

/* `seconds` counts from 1970 on the wall clock. */
struct civil calendar_split(int64_t seconds);
/* Days from 1970. A month or day out of its range carries over. */
int64_t calendar_days(int64_t year, int64_t month, int64_t day);
/* Seconds from 1970 on the wall clock. */
int64_t calendar_join(int64_t days, int hour, int minute, int second);
