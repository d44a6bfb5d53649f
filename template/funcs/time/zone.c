/* The files are in the TZif format of RFC 8536, version 2 or later. */
#include "template/funcs/time/zone.h"

#include <pthread.h>

#include "support/file.h"
#include "support/scan.h"
#include "template/funcs/time/calendar.h"

#define DATABASE "/usr/share/zoneinfo"
#define HEADER_BYTES 44
#define PERIOD_BYTES 6

/* A yearly change of the clocks: "the second Sunday of March at 2:00". */
struct change {
    int month;
    int week; /* 5 is the last */
    int weekday;
    int time;
};

struct zone {
    struct str name;
    const struct zone_period *periods;
    size_t period_count;
    struct str times;   /* of transitions, 8 bytes each */
    struct str indexes; /* into `periods`, a byte for each transition */
    /* What happens after the last transition. */
    bool has_rule;
    struct zone_period standard;
    struct zone_period daylight;
    struct change to_daylight;
    struct change to_standard;
};

static uint64_t read_big_endian(const char *bytes, size_t count)
{
    uint64_t number = 0;

    for (size_t i = 0; i < count; i++)
        number = number << 8 | (unsigned char)bytes[i];
    return number;
}

static bool take_small_number(struct str *rest, int *out)
{
    struct str digits = scan_run(rest, DIGITS);
    int64_t number;

    if (digits.len > 3 || !str_to_int(digits, &number))
        return false;
    *out = (int)number;
    return true;
}

/* [+-]h[:m[:s]] */
static bool take_clock_time(struct str *rest, int *seconds)
{
    int sign = scan_one(rest, "-") ? -1 : 1;
    int unit = HOUR_SECONDS;
    int number;

    scan_one(rest, "+");
    *seconds = 0;
    do {
        if (!take_small_number(rest, &number))
            return false;
        *seconds += sign * number * unit;
        unit /= 60;
    } while (scan_one(rest, ":"));
    return true;
}

/* "CET-1" or "<+03>-3". Without an offset, `period` keeps the one that it has. */
static bool take_period(struct str *rest, struct zone_period *period)
{
    int west;

    period->abbreviation = scan_one(rest, "<") ? scan_until(rest, ">") : scan_run(rest, LETTERS);
    scan_one(rest, ">");
    if (take_clock_time(rest, &west))
        period->offset = -west;
    return period->abbreviation.len > 0;
}

static bool take_change(struct str *rest, struct change *change)
{
    change->time = 2 * HOUR_SECONDS;
    return scan_prefix(rest, ",M") && take_small_number(rest, &change->month) &&
           scan_one(rest, ".") && take_small_number(rest, &change->week) && scan_one(rest, ".") &&
           take_small_number(rest, &change->weekday) &&
           (!scan_one(rest, "/") || take_clock_time(rest, &change->time));
}

/* The footer, as in "CET-1CEST,M3.5.0,M10.5.0/3". Other forms say that nothing changes again. */
static bool read_rule(struct zone *zone, struct str rest)
{
    if (!scan_one(&rest, "\n") || !take_period(&rest, &zone->standard))
        return false;
    zone->daylight.offset = zone->standard.offset + HOUR_SECONDS;
    zone->daylight.is_dst = true;
    return take_period(&rest, &zone->daylight) && take_change(&rest, &zone->to_daylight) &&
           take_change(&rest, &zone->to_standard);
}

struct block {
    struct str times;
    struct str indexes;
    struct str periods;
    struct str abbreviations;
};

static bool take_block(struct str *rest, size_t time_bytes, struct block *out)
{
    enum { UT_FLAGS, STANDARD_FLAGS, LEAPS, TRANSITIONS, PERIODS, CHARACTERS, KINDS };
    uint64_t counts[KINDS];

    if (rest->len < HEADER_BYTES || !str_has_prefix(*rest, STR("TZif")))
        return false;
    scan_bytes(rest, HEADER_BYTES - sizeof(uint32_t) * KINDS);
    for (size_t i = 0; i < KINDS; i++)
        counts[i] = read_big_endian(scan_bytes(rest, 4).ptr, 4);

    uint64_t unused = counts[LEAPS] * (time_bytes + 4) + counts[STANDARD_FLAGS] + counts[UT_FLAGS];
    if (counts[PERIODS] == 0 || rest->len < counts[TRANSITIONS] * (time_bytes + 1) +
                                                counts[PERIODS] * PERIOD_BYTES +
                                                counts[CHARACTERS] + unused)
        return false;
    out->times = scan_bytes(rest, counts[TRANSITIONS] * time_bytes);
    out->indexes = scan_bytes(rest, counts[TRANSITIONS]);
    out->periods = scan_bytes(rest, counts[PERIODS] * PERIOD_BYTES);
    out->abbreviations = scan_bytes(rest, counts[CHARACTERS]);
    scan_bytes(rest, unused);
    return true;
}

static struct zone_period read_period(const char *bytes, struct str abbreviations)
{
    scan_bytes(&abbreviations, MIN((unsigned char)bytes[5], abbreviations.len));
    abbreviations.len = strnlen(abbreviations.ptr, abbreviations.len);
    return (struct zone_period){ abbreviations, (int32_t)read_big_endian(bytes, 4), bytes[4] != 0 };
}

static const struct zone *read_zone(struct arena *arena, const char *path, struct str name)
{
    autobuf file = { 0 };
    struct err ignored;
    struct block block;

    if (file_read(path, &file, &ignored) < 0 || !str_has_prefix(buf_str(&file), STR("TZif")))
        return NULL;

    /* The first block has 32-bit times, for old readers. */
    struct str rest = arena_copy(arena, buf_str(&file));
    if (!take_block(&rest, 4, &block) || !take_block(&rest, 8, &block))
        return NULL;

    size_t count = block.periods.len / PERIOD_BYTES;
    struct zone_period *periods = arena_array(arena, count, sizeof(*periods));
    for (size_t i = 0; i < count; i++)
        periods[i] = read_period(block.periods.ptr + i * PERIOD_BYTES, block.abbreviations);

    struct zone *zone = arena_alloc(arena, sizeof(*zone));
    *zone = (struct zone){ arena_copy(arena, name), periods, count, block.times,
                           .indexes = block.indexes };
    zone->has_rule = read_rule(zone, rest);
    return zone;
}

const struct zone *zone_utc(void)
{
    static const struct zone_period period = { .abbreviation = { "UTC", 3 } };
    static const struct zone utc = { { "UTC", 3 }, &period, .period_count = 1 };

    return &utc;
}

static const struct zone *read_named(struct arena *arena, struct str name)
{
    struct str rest = name;

    /* With no dots, a name stays inside the database. */
    scan_run(&rest, LETTERS DIGITS "/_+-");
    if (rest.len > 0 || scan_sees(name, "/"))
        return NULL;

    autofree char *path = xformat(DATABASE "/%.*s", STR_ARG(name));
    return read_zone(arena, path, name);
}

/* Written once, then only read. */
static struct arena local_arena;
static const struct zone *local;

static void load_local(void)
{
    const char *variable = getenv("TZ");
    struct str name = str_of(variable ? variable : "/etc/localtime");

    scan_one(&name, ":");
    if (scan_sees(name, "/"))
        local =
            read_zone(&local_arena, name.ptr, str_is(name, "/etc/localtime") ? STR("Local") : name);
    else
        local = read_named(&local_arena, name);
}

const struct zone *zone_local(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_local);
    return local ? local : zone_utc();
}

const struct zone *zone_load(struct arena *arena, struct str name)
{
    if (name.len == 0 || str_is(name, "UTC"))
        return zone_utc();
    return str_is(name, "Local") ? zone_local() : read_named(arena, name);
}

const struct zone *zone_fixed(struct arena *arena, struct str abbreviation, int offset)
{
    struct zone *zone = arena_alloc(arena, sizeof(*zone));

    zone->name = arena_copy(arena, abbreviation);
    zone->standard = (struct zone_period){ zone->name, offset, false };
    zone->periods = &zone->standard;
    zone->period_count = 1;
    return zone;
}

struct str zone_name(const struct zone *zone)
{
    return zone->name;
}

static int64_t wall_time_of(const struct change *change, int64_t year)
{
    int64_t first = calendar_days(year, change->month, 1);
    int weekday = calendar_split(first * DAY_SECONDS).weekday;
    int64_t day = first + (change->weekday - weekday + 7) % 7 + INT64_C(7) * (change->week - 1);

    if (day >= calendar_days(year, change->month + 1, 1))
        day -= 7;
    return day * DAY_SECONDS + change->time;
}

static struct zone_period follow_rule(const struct zone *zone, int64_t unix_seconds)
{
    int64_t year = calendar_split(unix_seconds).year;
    int64_t start = wall_time_of(&zone->to_daylight, year) - zone->standard.offset;
    int64_t end = wall_time_of(&zone->to_standard, year) - zone->daylight.offset;
    bool between = unix_seconds >= MIN(start, end) && unix_seconds < MAX(start, end);

    return between == (start < end) ? zone->daylight : zone->standard;
}

struct zone_period zone_period_at(const struct zone *zone, int64_t unix_seconds)
{
    size_t passed = zone->indexes.len;

    while (passed > 0 &&
           (int64_t)read_big_endian(zone->times.ptr + 8 * (passed - 1), 8) > unix_seconds)
        passed--;
    if (passed == zone->indexes.len && zone->has_rule)
        return follow_rule(zone, unix_seconds);

    size_t index = passed > 0 ? (unsigned char)zone->indexes.ptr[passed - 1] : 0;
    return zone->periods[MIN(index, zone->period_count - 1)];
}

int64_t zone_to_unix(const struct zone *zone, int64_t wall_seconds)
{
    int64_t guess = wall_seconds - zone_period_at(zone, wall_seconds).offset;

    return wall_seconds - zone_period_at(zone, guess).offset;
}

bool zone_offset_of(const struct zone *zone, struct str abbreviation, int64_t wall_seconds,
                    int *offset)
{
    bool found = false;

    for (size_t i = 0; i < zone->period_count; i++) {
        if (!str_equal(zone->periods[i].abbreviation, abbreviation))
            continue;

        struct zone_period then = zone_period_at(zone, wall_seconds - zone->periods[i].offset);
        if (str_equal(then.abbreviation, abbreviation)) {
            *offset = then.offset;
            return true;
        }
        if (!found)
            *offset = zone->periods[i].offset;
        found = true;
    }
    return found;
}
