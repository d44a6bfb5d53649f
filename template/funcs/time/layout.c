#include "template/funcs/time/layout.h"

#include <inttypes.h>

#include "support/scan.h"
#include "template/funcs/time/calendar.h"

/* Longer examples come before their prefixes. */
static const struct {
    const char *example;
    enum layout_field field;
} fields[] = {
    { "January", FIELD_MONTH_NAME },
    { "Jan", FIELD_MONTH_NAME },
    { "Monday", FIELD_WEEKDAY_NAME },
    { "Mon", FIELD_WEEKDAY_NAME },
    { "MST", FIELD_ZONE_NAME },
    { "2006", FIELD_YEAR },
    { "06", FIELD_SHORT_YEAR },
    { "01", FIELD_MONTH },
    { "02", FIELD_DAY },
    { "_2", FIELD_DAY },
    { "002", FIELD_YEAR_DAY },
    { "__2", FIELD_YEAR_DAY },
    { "15", FIELD_HOUR },
    { "03", FIELD_HOUR_OF_12 },
    { "04", FIELD_MINUTE },
    { "05", FIELD_SECOND },
    { "1", FIELD_MONTH },
    { "2", FIELD_DAY },
    { "3", FIELD_HOUR_OF_12 },
    { "4", FIELD_MINUTE },
    { "5", FIELD_SECOND },
    { "PM", FIELD_HALF_DAY },
    { "pm", FIELD_HALF_DAY },
    { "-07:00:00", FIELD_OFFSET },
    { "-070000", FIELD_OFFSET },
    { "-07:00", FIELD_OFFSET },
    { "-0700", FIELD_OFFSET },
    { "-07", FIELD_OFFSET },
    { "Z07:00:00", FIELD_OFFSET },
    { "Z070000", FIELD_OFFSET },
    { "Z07:00", FIELD_OFFSET },
    { "Z0700", FIELD_OFFSET },
    { "Z07", FIELD_OFFSET },
};

/* "Janet" and "Month" are words, and "_2006" is a year after an underscore. */
static bool is_literal_after_all(const char *example, struct str after)
{
    if (strcmp(example, "Jan") == 0 || strcmp(example, "Mon") == 0)
        return after.len > 0 && after.ptr[0] >= 'a' && after.ptr[0] <= 'z';
    return strcmp(example, "_2") == 0 && str_has_prefix(after, STR("006"));
}

/* Takes the field that starts `*rest`, if one does. */
static enum layout_field take_field(struct str *rest)
{
    struct str after = *rest;

    if (scan_one(&after, ".,") && (scan_run(&after, "0").len || scan_run(&after, "9").len) &&
        !scan_sees(after, DIGITS)) {
        *rest = after;
        return FIELD_FRACTION;
    }
    for (size_t i = 0; i < COUNT(fields); i++) {
        after = *rest;
        if (after.ptr[0] == fields[i].example[0] && scan_prefix(&after, fields[i].example) &&
            !is_literal_after_all(fields[i].example, after)) {
            *rest = after;
            return fields[i].field;
        }
    }
    return FIELD_END;
}

struct layout_item layout_next(struct str *rest)
{
    struct layout_item item = { .before = { rest->ptr, 0 } };

    for (; rest->len > 0; item.before.len++, scan_bytes(rest, 1)) {
        item.example = *rest;
        item.field = take_field(rest);
        item.example.len -= rest->len;
        if (item.field != FIELD_END)
            break;
    }
    return item;
}

static void write_number(struct buf *out, struct str example, int64_t number)
{
    buf_format(out, scan_sees(example, "_") ? "%s%*" PRId64 : "%s%0*" PRId64, number < 0 ? "-" : "",
               (int)example.len, imaxabs(number));
}

static void write_name(struct buf *out, struct str example, const char *name)
{
    buf_add(out, example.len == 3 ? (struct str){ name, 3 } : str_of(name));
}

static void write_fraction(struct buf *out, struct str example, int32_t nanoseconds)
{
    size_t start = out->len;

    buf_format(out, "%c%09" PRId32, example.ptr[0], nanoseconds);
    buf_truncate(out, MIN(out->len, start + example.len));
    while (example.ptr[1] == '9' && out->len > start && char_in(out->data[out->len - 1], "0.,"))
        buf_truncate(out, out->len - 1);
}

static void write_offset(struct buf *out, struct str example, int offset)
{
    bool west = offset / MINUTE_SECONDS < 0;
    int distance = west ? -offset : offset;
    const int parts[] = { distance / HOUR_SECONDS, distance / MINUTE_SECONDS % 60, distance % 60 };

    if (scan_bytes(&example, 1).ptr[0] == 'Z' && offset == 0) {
        buf_add_char(out, 'Z');
        return;
    }
    buf_add_char(out, west ? '-' : '+');
    for (size_t i = 0; i < COUNT(parts) && example.len > 0; i++) {
        buf_add(out, scan_run(&example, ":"));
        write_number(out, scan_bytes(&example, 2), parts[i]);
    }
}

static int64_t number_of(enum layout_field field, const struct civil *civil)
{
    const int64_t numbers[FIELD_COUNT] = {
        [FIELD_YEAR] = civil->year,
        [FIELD_SHORT_YEAR] = imaxabs(civil->year % 100),
        [FIELD_MONTH] = civil->month,
        [FIELD_DAY] = civil->day,
        [FIELD_YEAR_DAY] = civil->year_day,
        [FIELD_HOUR] = civil->hour,
        [FIELD_HOUR_OF_12] = (civil->hour + 11) % 12 + 1,
        [FIELD_MINUTE] = civil->minute,
        [FIELD_SECOND] = civil->second,
    };

    return numbers[field];
}

void layout_format(struct buf *out, struct str layout, struct instant instant)
{
    struct zone_period period = zone_period_at(instant.zone, instant.seconds);
    struct civil civil = calendar_split(instant.seconds + period.offset);

    for (;;) {
        struct layout_item item = layout_next(&layout);

        buf_add(out, item.before);
        switch (item.field) {
        case FIELD_END:
            return;
        case FIELD_MONTH_NAME:
            write_name(out, item.example, month_names[civil.month - 1]);
            break;
        case FIELD_WEEKDAY_NAME:
            write_name(out, item.example, weekday_names[civil.weekday]);
            break;
        case FIELD_HALF_DAY:
            buf_add(out, civil.hour >= 12 ? item.example : layout_morning(item.example));
            break;
        case FIELD_FRACTION:
            write_fraction(out, item.example, instant.nanoseconds);
            break;
        case FIELD_OFFSET:
            write_offset(out, item.example, period.offset);
            break;
        case FIELD_ZONE_NAME:
            buf_add(out, period.abbreviation);
            if (period.abbreviation.len == 0)
                write_offset(out, STR("-0700"), period.offset);
            break;
        default:
            write_number(out, item.example, number_of(item.field, &civil));
        }
    }
}
