/* layout_parse.c: reads a time by its layout, with the leniencies of Go's parser. */
#include "support/scan.h"
#include "template/funcs/time/calendar.h"
#include "template/funcs/time/layout.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct parsed {
    int numbers[FIELD_COUNT];
    bool given[FIELD_COUNT];
    bool is_utc;
    struct str zone_name;
};

static const struct {
    size_t digits;
    int low;
    int high;
} ranges[FIELD_COUNT] = {
    [FIELD_YEAR] = { 4, 0, 9999 }, [FIELD_MONTH] = { 2, 1, 12 },
    [FIELD_DAY] = { 2, 0, 99 },    [FIELD_YEAR_DAY] = { 3, 0, 999 },
    [FIELD_HOUR] = { 2, 0, 23 },   [FIELD_HOUR_OF_12] = { 2, 0, 12 },
    [FIELD_MINUTE] = { 2, 0, 59 }, [FIELD_SECOND] = { 2, 0, 59 },
};

static bool give(struct parsed *parsed, enum layout_field field, int number)
{
    parsed->numbers[field] = number;
    parsed->given[field] = true;
    return true;
}

/* Any run of spaces matches any other, or the end. */
static bool take_literal(struct str *text, struct str literal)
{
    while (literal.len > 0) {
        if (scan_run(&literal, " ").len > 0) {
            if (scan_run(text, " ").len == 0 && text->len > 0)
                return false;
        } else if (text->len == 0 || scan_bytes(text, 1).ptr[0] != scan_bytes(&literal, 1).ptr[0]) {
            return false;
        }
    }
    return true;
}

static bool take_digits(struct str *text, size_t fewest, size_t most, int *out)
{
    size_t count = 0;

    for (*out = 0; count < most && scan_sees(*text, DIGITS); count++)
        *out = *out * 10 + scan_bytes(text, 1).ptr[0] - '0';
    return count >= fewest;
}

static bool take_number(struct str *text, struct layout_item item, struct parsed *parsed)
{
    size_t most = ranges[item.field].digits;
    bool fixed = item.field == FIELD_YEAR || scan_sees(item.example, "0");
    int number;

    while (scan_one(&item.example, "_"))
        scan_one(text, " ");
    return take_digits(text, fixed ? most : 1, most, &number) && number >= ranges[item.field].low &&
           number <= ranges[item.field].high &&
           give(parsed, item.field == FIELD_HOUR_OF_12 ? FIELD_HOUR : item.field, number);
}

static bool take_short_year(struct str *text, struct parsed *parsed)
{
    int64_t year;

    return text->len >= 2 && str_to_int(scan_bytes(text, 2), &year) &&
           give(parsed, FIELD_YEAR, (int)year + (year >= 69 ? 1900 : 2000));
}

/* The index of the name, or -1. */
static int take_name(struct str *text, struct str example, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct str name = example.len == 3 ? (struct str){ names[i], 3 } : str_of(names[i]);

        if (str_equal_fold(str_slice(*text, 0, MIN(name.len, text->len)), name)) {
            scan_bytes(text, name.len);
            return (int)i;
        }
    }
    return -1;
}

static bool take_half_day(struct str *text, struct str example, struct parsed *parsed)
{
    struct str half = scan_bytes(text, MIN(text->len, 2));

    if (str_equal(half, example))
        return give(parsed, FIELD_HALF_DAY, 12);
    /* Given both, Go's parser lets the afternoon stand. */
    return str_equal(half, layout_morning(example)) &&
           give(parsed, FIELD_HALF_DAY, parsed->numbers[FIELD_HALF_DAY]);
}

static bool give_fraction(struct parsed *parsed, struct str digits)
{
    int nanoseconds = 0;

    for (size_t i = 0; i < 9; i++) {
        if (i < digits.len && !char_in(digits.ptr[i], DIGITS))
            return false;
        nanoseconds = nanoseconds * 10 + (i < digits.len ? digits.ptr[i] - '0' : 0);
    }
    return give(parsed, FIELD_FRACTION, nanoseconds);
}

static bool take_optional_fraction(struct str *text, struct parsed *parsed)
{
    struct str after = *text;

    if (!scan_one(&after, ".,") || !scan_sees(after, DIGITS))
        return true;
    *text = after;
    return give_fraction(parsed, scan_run(text, DIGITS));
}

static bool take_fraction(struct str *text, struct str example, struct parsed *parsed)
{
    if (example.ptr[1] == '9')
        return take_optional_fraction(text, parsed);
    return text->len >= example.len && scan_one(text, ".,") &&
           give_fraction(parsed, scan_bytes(text, example.len - 1));
}

static bool take_offset(struct str *text, struct str example, struct parsed *parsed)
{
    int sign = scan_sees(*text, "-") ? -1 : 1;
    int offset = 0;

    if (scan_bytes(&example, 1).ptr[0] == 'Z' && scan_one(text, "Z")) {
        parsed->is_utc = true;
        return true;
    }
    if (!scan_one(text, "+-"))
        return false;
    for (int unit = HOUR_SECONDS; example.len > 0; unit /= 60) {
        int number;

        if ((scan_one(&example, ":") && !scan_one(text, ":")) ||
            !take_digits(text, 2, 2, &number) || number > (unit == HOUR_SECONDS ? 24 : 60))
            return false;
        scan_bytes(&example, 2);
        offset += number * unit;
    }
    return give(parsed, FIELD_OFFSET, sign * offset);
}

/* The length of a leading "+3" or "-11", or 0. */
static size_t signed_hours_length(struct str text)
{
    int64_t hours;

    if (!scan_one(&text, "+-"))
        return 0;

    struct str digits = scan_run(&text, DIGITS);
    return str_to_int(digits, &hours) && hours < 24 ? digits.len + 1 : 0;
}

/* The length of what looks like a zone's abbreviation, or 0. */
static size_t zone_name_length(struct str text)
{
    if (text.len < 3)
        return 0;
    if (scan_prefix(&text, "ChST") || scan_prefix(&text, "MeST"))
        return 4;
    if (scan_prefix(&text, "GMT"))
        return 3 + signed_hours_length(text);
    if (scan_sees(text, "+-"))
        return signed_hours_length(text);

    struct str name = scan_run(&text, CAPITALS);
    bool is_long_name = (name.len == 4 || name.len == 5) && str_has_suffix(name, STR("T"));
    return name.len == 3 || is_long_name || str_is(name, "WITA") ? name.len : 0;
}

static bool take_zone_name(struct str *text, struct parsed *parsed)
{
    if (scan_prefix(text, "UTC")) {
        parsed->is_utc = true;
        return true;
    }
    parsed->zone_name = scan_bytes(text, zone_name_length(*text));
    return parsed->zone_name.len > 0;
}

/* `layout` is what follows the item. */
static bool take_item(struct str *text, struct layout_item item, struct str layout,
                      struct parsed *parsed)
{
    int month;

    switch (item.field) {
    case FIELD_END:
        return text->len == 0;
    case FIELD_SHORT_YEAR:
        return take_short_year(text, parsed);
    case FIELD_MONTH_NAME:
        month = take_name(text, item.example, month_names, COUNT(month_names)) + 1;
        return month > 0 && give(parsed, FIELD_MONTH, month);
    case FIELD_WEEKDAY_NAME:
        return take_name(text, item.example, weekday_names, COUNT(weekday_names)) >= 0;
    case FIELD_SECOND:
        return take_number(text, item, parsed) && (layout_next(&layout).field == FIELD_FRACTION ||
                                                   take_optional_fraction(text, parsed));
    case FIELD_HALF_DAY:
        return take_half_day(text, item.example, parsed);
    case FIELD_FRACTION:
        return take_fraction(text, item.example, parsed);
    case FIELD_OFFSET:
        return take_offset(text, item.example, parsed);
    case FIELD_ZONE_NAME:
        return take_zone_name(text, parsed);
    default:
        return take_number(text, item, parsed);
    }
}

/* Days from 1970, if the date exists and its fields agree. */
static bool resolve_date(const struct parsed *parsed, int64_t *days)
{
    const int *numbers = parsed->numbers;

    if (parsed->given[FIELD_YEAR_DAY])
        *days = calendar_days(numbers[FIELD_YEAR], 1, numbers[FIELD_YEAR_DAY]);
    else
        *days = calendar_days(numbers[FIELD_YEAR], numbers[FIELD_MONTH], numbers[FIELD_DAY]);

    struct civil civil = calendar_split(*days * DAY_SECONDS);
    return civil.year == numbers[FIELD_YEAR] &&
           (!parsed->given[FIELD_MONTH] || civil.month == numbers[FIELD_MONTH]) &&
           (!parsed->given[FIELD_DAY] || civil.day == numbers[FIELD_DAY]);
}

/* A zone that agrees with the local one is taken to be the local one. An unknown abbreviation is
 * kept as a name for UTC. */
static struct instant resolve_zone(struct arena *arena, const struct parsed *parsed, int64_t wall)
{
    const struct zone *local = zone_local();
    struct str name = parsed->zone_name;
    int offset = parsed->numbers[FIELD_OFFSET];
    int64_t hours;

    if (parsed->is_utc)
        return (struct instant){ wall, 0, zone_utc() };
    if (parsed->given[FIELD_OFFSET]) {
        struct zone_period period = zone_period_at(local, wall - offset);
        bool agrees =
            period.offset == offset && (!name.len || str_equal(name, period.abbreviation));

        return (struct instant){ wall - offset, 0,
                                 agrees ? local : zone_fixed(arena, name, offset) };
    }
    if (name.len == 0)
        return (struct instant){ zone_to_unix(local, wall), 0, local };
    if (zone_offset_of(local, name, wall, &offset))
        return (struct instant){ wall - offset, 0, local };
    if (scan_prefix(&name, "GMT") && str_to_int(name, &hours))
        offset = (int)hours * HOUR_SECONDS;
    return (struct instant){ wall, 0, zone_fixed(arena, parsed->zone_name, offset) };
}

bool layout_parse(struct arena *arena, struct str layout, struct str text, struct instant *out)
{
    struct parsed parsed = { .numbers = { [FIELD_MONTH] = 1, [FIELD_DAY] = 1 } };
    struct layout_item item;
    int64_t days;

    do {
        item = layout_next(&layout);
        if (!take_literal(&text, item.before) || !take_item(&text, item, layout, &parsed))
            return false;
    } while (item.field != FIELD_END);
    if (!resolve_date(&parsed, &days))
        return false;

    int hour = parsed.numbers[FIELD_HOUR];
    if (parsed.given[FIELD_HALF_DAY] && hour <= 12)
        hour = hour % 12 + parsed.numbers[FIELD_HALF_DAY];
    *out = resolve_zone(
        arena, &parsed,
        calendar_join(days, hour, parsed.numbers[FIELD_MINUTE], parsed.numbers[FIELD_SECOND]));
    out->nanoseconds = parsed.numbers[FIELD_FRACTION];
    return true;
}
