#include "template/funcs/time/calendar.h"

#define DAYS_IN_400_YEARS 146097
#define DAYS_FROM_MARCH_0_TO_1970 719468
#define THURSDAY 4 /* the first day of 1970 */

const char *const month_names[12] = { "January",   "February", "March",    "April",
                                      "May",       "June",     "July",     "August",
                                      "September", "October",  "November", "December" };
const char *const weekday_names[7] = { "Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday" };

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

/* Years are counted from March here, which puts the leap day last. */
int64_t calendar_days(int64_t year, int64_t month, int64_t day)
{
    int64_t carried = floor_divide(month - 3, 12);
    int64_t months = month - 3 - 12 * carried;

    year += carried;
    return 365 * year + floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400) +
           (153 * months + 2) / 5 + day - 1 - DAYS_FROM_MARCH_0_TO_1970;
}

struct civil calendar_split(int64_t seconds)
{
    int64_t days = floor_divide(seconds, DAY_SECONDS);
    int time = (int)(seconds - days * DAY_SECONDS);
    struct civil civil = {
        .year = 1971 + floor_divide(days * 400, DAYS_IN_400_YEARS), /* never too early */
        .month = 12,
        .hour = time / HOUR_SECONDS,
        .minute = time / MINUTE_SECONDS % 60,
        .second = time % MINUTE_SECONDS,
        .weekday = (int)((days % 7 + 7 + THURSDAY) % 7),
    };

    while (calendar_days(civil.year, 1, 1) > days)
        civil.year--;
    while (calendar_days(civil.year, civil.month, 1) > days)
        civil.month--;
    civil.day = (int)(days - calendar_days(civil.year, civil.month, 0));
    civil.year_day = (int)(days - calendar_days(civil.year, 1, 0));
    return civil;
}

int64_t calendar_join(int64_t days, int hour, int minute, int second)
{
    return ((days * 24 + hour) * 60 + minute) * 60 + second;
}
