#include "template/funcs/time/instant.h"

#include <time.h>

#include "template/funcs/time/calendar.h"
#include "template/funcs/time/duration.h"
#include "template/funcs/time/layout.h"

#define ZERO_SECONDS INT64_C(-62135596800)
#define MAX_SECONDS (INT64_C(1) << 62) /* leaves room for offsets and durations */
#define FORMAT_STEPS_PER_BYTE 4

struct instant instant_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (struct instant){ now.tv_sec, (int32_t)now.tv_nsec, zone_local() };
}

struct instant instant_zero(void)
{
    return (struct instant){ ZERO_SECONDS, 0, zone_utc() };
}

static __int128 nanoseconds_of(struct instant instant)
{
    return (__int128)instant.seconds * NANOSECONDS + instant.nanoseconds;
}

static int64_t floor_remainder(__int128 number, int64_t unit)
{
    return (int64_t)((number % unit + unit) % unit);
}

struct instant instant_add(struct instant instant, int64_t duration)
{
    __int128 sum = nanoseconds_of(instant) + duration;

    instant.nanoseconds = (int32_t)floor_remainder(sum, NANOSECONDS);
    instant.seconds = (int64_t)((sum - instant.nanoseconds) / NANOSECONDS);
    return instant;
}

int64_t instant_subtract(struct instant later, struct instant earlier)
{
    return duration_clamp(nanoseconds_of(later) - nanoseconds_of(earlier));
}

struct instant instant_of(struct value value)
{
    return *(const struct instant *)value.object.data;
}

static int check_range(struct tmpl_call *call, struct instant instant)
{
    if (instant.seconds < -MAX_SECONDS || instant.seconds > MAX_SECONDS)
        return err_set(call->err, "the time is more than 2^62 seconds from 1970");
    return 0;
}

int instant_return(struct tmpl_call *call, struct instant instant)
{
    struct instant *kept = arena_alloc(call->arena, sizeof(*kept));

    *kept = instant;
    if (check_range(call, instant) < 0)
        return -1;
    return tmpl_return(call, value_object(&instant_class, kept));
}

int instant_return_formatted(struct tmpl_call *call, struct instant instant, struct str layout)
{
    autobuf text = tmpl_buffer(call);

    if (check_range(call, instant) < 0 || tmpl_charge(call, layout.len * FORMAT_STEPS_PER_BYTE) < 0)
        return -1;
    layout_format(&text, layout, instant);
    return tmpl_return_buffer(call, &text);
}

static struct civil civil_of(struct instant instant)
{
    return calendar_split(instant.seconds + zone_period_at(instant.zone, instant.seconds).offset);
}

static void print_month(struct buf *out, struct value self)
{
    buf_add_text(out, month_names[self.integer - 1]);
}

static void print_weekday(struct buf *out, struct value self)
{
    buf_add_text(out, weekday_names[self.integer]);
}

static void print_location(struct buf *out, struct value self)
{
    buf_add(out, zone_name(self.object.data));
}

static const struct tmpl_func named_methods[] = {
    { "String", tmpl_method_string, "() string", .help = "Its name." },
    { 0 },
};

static const struct value_class month_class = { "time.Month", "int", .methods = named_methods,
                                                .print = print_month };
static const struct value_class weekday_class = { "time.Weekday", "int", .methods = named_methods,
                                                  .print = print_weekday };
static const struct value_class location_class = { "*time.Location", "ptr",
                                                   .methods = named_methods,
                                                   .print = print_location };

enum part { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, NANOSECOND, WEEKDAY, YEAR_DAY };

static int method_part(struct tmpl_call *call)
{
    struct instant self = instant_of(call->receiver);
    struct civil civil = civil_of(self);
    const struct value parts[] = {
        [YEAR] = value_int(civil.year),
        [MONTH] = value_named_int(&month_class, civil.month),
        [DAY] = value_int(civil.day),
        [HOUR] = value_int(civil.hour),
        [MINUTE] = value_int(civil.minute),
        [SECOND] = value_int(civil.second),
        [NANOSECOND] = value_int(self.nanoseconds),
        [WEEKDAY] = value_named_int(&weekday_class, civil.weekday),
        [YEAR_DAY] = value_int(civil.year_day),
    };

    return tmpl_return(call, parts[call->func->variant]);
}

/* The variant is the unit, in nanoseconds. What does not fit wraps around, as in Go. */
static int method_unix(struct tmpl_call *call)
{
    __int128 total = nanoseconds_of(instant_of(call->receiver));
    int64_t unit = call->func->variant;

    return tmpl_return(call, value_int64((int64_t)((total - floor_remainder(total, unit)) / unit)));
}

static int method_format(struct tmpl_call *call)
{
    return instant_return_formatted(call, instant_of(call->receiver), call->args[0].string);
}

static int method_add(struct tmpl_call *call)
{
    return instant_return(call, instant_add(instant_of(call->receiver), call->args[0].integer));
}

static int method_add_date(struct tmpl_call *call)
{
    struct instant self = instant_of(call->receiver);
    struct civil civil = civil_of(self);

    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i].integer != (int32_t)call->args[i].integer)
            return err_set(call->err, "years, months and days must each fit in 32 bits");
    }

    int64_t days =
        calendar_days(civil.year + call->args[0].integer, civil.month + call->args[1].integer,
                      civil.day + call->args[2].integer);
    self.seconds =
        zone_to_unix(self.zone, calendar_join(days, civil.hour, civil.minute, civil.second));
    return instant_return(call, self);
}

static int method_sub(struct tmpl_call *call)
{
    int64_t duration = instant_subtract(instant_of(call->receiver), instant_of(call->args[0]));

    return tmpl_return(call, value_named_int(&duration_class, duration));
}

static int compare_with_argument(const struct tmpl_call *call)
{
    return ORDER(instant_subtract(instant_of(call->receiver), instant_of(call->args[0])), 0);
}

static int method_compare(struct tmpl_call *call)
{
    return tmpl_return(call, value_int(compare_with_argument(call)));
}

/* The variant is the order that gives true. */
static int method_has_order(struct tmpl_call *call)
{
    return tmpl_return(call, value_bool(compare_with_argument(call) == call->func->variant));
}

enum { DOWN, NEAREST };

/* Multiples count from the zero time, whatever the zone. */
static int method_round(struct tmpl_call *call)
{
    struct instant self = instant_of(call->receiver);
    int64_t unit = MAX(call->args[0].integer, 1);
    int64_t past = floor_remainder(nanoseconds_of(self) - nanoseconds_of(instant_zero()), unit);
    bool up = call->func->variant == NEAREST && past >= unit - past;

    return instant_return(call, instant_add(self, up ? unit - past : -past));
}

static int method_is_zero(struct tmpl_call *call)
{
    return tmpl_return(
        call, value_bool(instant_subtract(instant_of(call->receiver), instant_zero()) == 0));
}

static int method_is_dst(struct tmpl_call *call)
{
    struct instant self = instant_of(call->receiver);

    return tmpl_return(call, value_bool(zone_period_at(self.zone, self.seconds).is_dst));
}

enum { IN_UTC, IN_LOCAL, IN_ARGUMENT };

static int method_in(struct tmpl_call *call)
{
    struct instant self = instant_of(call->receiver);

    if (call->func->variant == IN_ARGUMENT)
        self.zone = call->args[0].object.data;
    else
        self.zone = call->func->variant == IN_UTC ? zone_utc() : zone_local();
    return instant_return(call, self);
}

static int method_location(struct tmpl_call *call)
{
    return tmpl_return(call, value_object(&location_class, instant_of(call->receiver).zone));
}

static const struct tmpl_func methods[] = {
    { "Format", method_format, "(layout string) string",
      .help = "Written as `layout` writes `Mon Jan 2 15:04:05 MST 2006`." },
    { "String", tmpl_method_string, "() string", .help = "As it prints." },
    { "Year", method_part, "() int", .help = "The year.", .variant = YEAR },
    { "Month", method_part, "() time.Month", .help = "The month, which prints as its name.",
      .variant = MONTH },
    { "Day", method_part, "() int", .help = "The day of the month.", .variant = DAY },
    { "Hour", method_part, "() int", .help = "0 to 23.", .variant = HOUR },
    { "Minute", method_part, "() int", .help = "0 to 59.", .variant = MINUTE },
    { "Second", method_part, "() int", .help = "0 to 59.", .variant = SECOND },
    { "Nanosecond", method_part, "() int", .help = "Within the second.", .variant = NANOSECOND },
    { "Weekday", method_part, "() time.Weekday",
      .help = "The day of the week, which prints as its name.", .variant = WEEKDAY },
    { "YearDay", method_part, "() int", .help = "1 to 366.", .variant = YEAR_DAY },
    { "Unix", method_unix, "() int64", .help = "Seconds since 1970.", .variant = NANOSECONDS },
    { "UnixMilli", method_unix, "() int64", .help = "Milliseconds since 1970.",
      .variant = 1000000 },
    { "UnixMicro", method_unix, "() int64", .help = "Microseconds since 1970.", .variant = 1000 },
    { "UnixNano", method_unix, "() int64", .help = "Nanoseconds since 1970.", .variant = 1 },
    { "Add", method_add, "(duration time.Duration) time.Time",
      .help = "Later by `duration`, which may be a number of nanoseconds." },
    { "AddDate", method_add_date, "(years int, months int, days int) time.Time",
      .help = "Later in the calendar." },
    { "Sub", method_sub, "(other time.Time) time.Duration", .help = "The time since `other`." },
    { "Compare", method_compare, "(other time.Time) int", .help = "-1, 0 or 1." },
    { "Before", method_has_order, "(other time.Time) bool", .help = "Whether it is earlier.",
      .variant = -1 },
    { "Equal", method_has_order, "(other time.Time) bool", .help = "Whether it is the same moment.",
      .variant = 0 },
    { "After", method_has_order, "(other time.Time) bool", .help = "Whether it is later.",
      .variant = 1 },
    { "Round", method_round, "(unit time.Duration) time.Time",
      .help = "The nearest multiple of `unit`.", .variant = NEAREST },
    { "Truncate", method_round, "(unit time.Duration) time.Time",
      .help = "The last multiple of `unit`.", .variant = DOWN },
    { "IsZero", method_is_zero, "() bool",
      .help = "Whether it is what `toDate` gives for a bad date." },
    { "IsDST", method_is_dst, "() bool", .help = "Whether its zone is on summer time." },
    { "UTC", method_in, "() time.Time", .help = "The same moment in UTC.", .variant = IN_UTC },
    { "Local", method_in, "() time.Time", .help = "The same moment in the local zone.",
      .variant = IN_LOCAL },
    { "In", method_in, "(zone *time.Location) time.Time", .help = "The same moment in `zone`.",
      .variant = IN_ARGUMENT },
    { "Location", method_location, "() *time.Location", .help = "Its zone." },
    { 0 },
};

static void print_instant(struct buf *out, struct value self)
{
    layout_format(out, STR("2006-01-02 15:04:05.999999999 -0700 MST"), instant_of(self));
}

static int write_instant_json(struct buf *out, struct value self, struct err *err)
{
    struct instant instant = instant_of(self);
    int64_t year = civil_of(instant).year;

    if (year < 0 || year > 9999 ||
        abs(zone_period_at(instant.zone, instant.seconds).offset) >= DAY_SECONDS)
        return err_set(err, "RFC 3339 has no such year or zone");
    layout_format(out, STR("\"2006-01-02T15:04:05.999999999Z07:00\""), instant);
    return 0;
}

const struct value_class instant_class = {
    .name = "time.Time",
    .kind = "struct",
    .methods = methods,
    .print = print_instant,
    .write_json = write_instant_json,
};
