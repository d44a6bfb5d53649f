#include "template/funcs/time/duration.h"

#include <inttypes.h>

#include "template/funcs/time/calendar.h"

enum unit { NANOSECOND, MICROSECOND, MILLISECOND, SECOND, MINUTE, HOUR };

static const struct {
    const char *name;
    int64_t size;
} units[] = {
    [NANOSECOND] = { "ns", 1 },
    [MICROSECOND] = { "\u00B5s", 1000 },
    [MILLISECOND] = { "ms", 1000000 },
    [SECOND] = { "s", NANOSECONDS },
    [MINUTE] = { "m", (MINUTE_SECONDS * NANOSECONDS) },
    [HOUR] = { "h", (HOUR_SECONDS * NANOSECONDS) },
};

static void write_in_unit(struct buf *out, uint64_t nanoseconds, enum unit unit)
{
    uint64_t size = (uint64_t)units[unit].size;

    buf_format(out, "%" PRIu64 "%s", nanoseconds / size, nanoseconds % size ? "." : "");
    while ((nanoseconds %= size) > 0) {
        size /= 10;
        buf_add_char(out, (char)('0' + nanoseconds / size));
    }
    buf_add_text(out, units[unit].name);
}

void duration_write(struct buf *out, int64_t duration)
{
    uint64_t left = duration < 0 ? -(uint64_t)duration : (uint64_t)duration;
    enum unit unit = left == 0 ? SECOND : HOUR;

    if (duration < 0)
        buf_add_char(out, '-');
    while (left > 0 && left < (uint64_t)units[unit].size)
        unit--;
    for (; unit > SECOND; unit--) {
        uint64_t remainder = left % (uint64_t)units[unit].size;

        write_in_unit(out, left - remainder, unit);
        left = remainder;
    }
    write_in_unit(out, left, unit);
}

int64_t duration_clamp(__int128 nanoseconds)
{
    return (int64_t)MAX(INT64_MIN, MIN(nanoseconds, INT64_MAX));
}

int64_t duration_round(int64_t duration, int64_t unit)
{
    if (unit <= 0)
        return duration;

    __int128 away = (__int128)duration + (duration < 0 ? -(unit / 2) : unit / 2);
    return duration_clamp(away - away % unit);
}

static void print_duration(struct buf *out, struct value self)
{
    duration_write(out, self.integer);
}

static int return_duration(struct tmpl_call *call, int64_t duration)
{
    return tmpl_return(call, value_named_int(&duration_class, duration));
}

static int method_in_unit(struct tmpl_call *call)
{
    int64_t size = units[call->func->variant].size;
    int64_t whole = call->receiver.integer / size;
    int64_t part = call->receiver.integer % size;

    if (call->func->variant < SECOND)
        return tmpl_return(call, value_int64(whole));
    return tmpl_return(call, value_float((double)whole + (double)part / (double)size));
}

static int method_abs(struct tmpl_call *call)
{
    __int128 duration = call->receiver.integer;

    return return_duration(call, duration_clamp(MAX(duration, -duration)));
}

static int method_round(struct tmpl_call *call)
{
    return return_duration(call, duration_round(call->receiver.integer, call->args[0].integer));
}

static int method_truncate(struct tmpl_call *call)
{
    int64_t duration = call->receiver.integer;
    int64_t unit = call->args[0].integer;

    return return_duration(call, unit > 0 ? duration - duration % unit : duration);
}

static const struct tmpl_func methods[] = {
    { "Abs", method_abs, "() time.Duration", .help = "Without its sign." },
    { "Hours", method_in_unit, "() float64", .help = "In hours.", .variant = HOUR },
    { "Minutes", method_in_unit, "() float64", .help = "In minutes.", .variant = MINUTE },
    { "Seconds", method_in_unit, "() float64", .help = "In seconds.", .variant = SECOND },
    { "Milliseconds", method_in_unit, "() int64", .help = "In whole milliseconds.",
      .variant = MILLISECOND },
    { "Microseconds", method_in_unit, "() int64", .help = "In whole microseconds.",
      .variant = MICROSECOND },
    { "Nanoseconds", method_in_unit, "() int64", .help = "In nanoseconds.", .variant = NANOSECOND },
    { "Round", method_round, "(unit time.Duration) time.Duration",
      .help = "The nearest multiple of `unit`." },
    { "Truncate", method_truncate, "(unit time.Duration) time.Duration",
      .help = "The next multiple of `unit` towards zero." },
    { "String", tmpl_method_string, "() string", .help = "As in `1h30m0s`." },
    { 0 },
};

const struct value_class duration_class = {
    .name = "time.Duration",
    .kind = "int64",
    .methods = methods,
    .print = print_duration,
};
