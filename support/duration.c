#include "support/duration.h"

#include "support/alloc.h"
#include "support/scan.h"

static const struct {
    const char *name;
    uint64_t nanoseconds;
} units[] = {
    { "ns", 1 },       { "us", 1000 },      { "\u00b5s", 1000 },  { "\u03bcs", 1000 },
    { "ms", 1000000 }, { "s", 1000000000 }, { "m", 60000000000 }, { "h", 3600000000000 },
};

static uint64_t find_unit(struct str name)
{
    for (size_t i = 0; i < COUNT(units); i++) {
        if (str_is(name, units[i].name))
            return units[i].nanoseconds;
    }
    return 0;
}

static uint64_t fraction_of(struct str digits, uint64_t unit)
{
    uint64_t numerator = 0;
    double denominator = 1;

    for (size_t i = 0; i < digits.len && numerator < INT64_MAX / 10; i++) {
        numerator = numerator * 10 + (uint64_t)(digits.ptr[i] - '0');
        denominator *= 10;
    }
    return (uint64_t)((double)numerator * ((double)unit / denominator));
}

/* [digits] ["." [digits]] unit */
static bool add_term(struct str *rest, uint64_t *total)
{
    struct str number = scan_run(rest, DIGITS ".");
    uint64_t unit = find_unit(scan_until(rest, DIGITS "."));
    ptrdiff_t point = str_find(number, STR("."));
    struct str whole = point < 0 ? number : str_slice(number, 0, (size_t)point);
    struct str fraction = point < 0 ? STR("") : str_slice(number, (size_t)point + 1, number.len);
    uint64_t term = 0;

    if (unit == 0 || whole.len + fraction.len == 0 || str_find(fraction, STR(".")) >= 0)
        return false;
    for (size_t i = 0; i < whole.len; i++) {
        if (__builtin_mul_overflow(term, 10, &term) ||
            __builtin_add_overflow(term, whole.ptr[i] - '0', &term))
            return false;
    }
    return !__builtin_mul_overflow(term, unit, &term) &&
           !__builtin_add_overflow(term, fraction_of(fraction, unit), &term) &&
           !__builtin_add_overflow(*total, term, total);
}

bool duration_parse(struct str text, int64_t *nanoseconds)
{
    bool negative = str_has_prefix(text, STR("-"));
    uint64_t total = 0;

    scan_one(&text, "+-");
    if (!str_is(text, "0")) {
        do {
            if (!add_term(&text, &total))
                return false;
        } while (text.len > 0);
    }
    if (total > (uint64_t)INT64_MAX + negative)
        return false;
    *nanoseconds = (int64_t)(negative ? -total : total);
    return true;
}
