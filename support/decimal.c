#include "support/decimal.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Below a power of two the doubles lie twice as close, so the nearest decimal can miss while the
 * next one up reads back. */
static bool next_up_reads_back(char *text, double magnitude)
{
    char *last = strchr(text, 'e') - 1;
    int exponent = 0;

    if (frexp(magnitude, &exponent) != 0.5 || *last == '9')
        return false;
    ++*last;
    return strtod(text, NULL) == magnitude;
}

struct decimal decimal_shortest(double number)
{
    double magnitude = fabs(number);
    struct decimal decimal = { 0 };
    char text[32];

    /* Any 15 digits survive the round trip through a normal double, so fewer show as zeros. */
    for (int count = magnitude < DBL_MIN ? 1 : DBL_DIG;; count++) {
        (void)snprintf(text, sizeof(text), "%.*e", count - 1, magnitude);
        if (count == DBL_DECIMAL_DIG || strtod(text, NULL) == magnitude ||
            next_up_reads_back(text, magnitude))
            break;
    }

    const char *c = text;
    for (; *c != 'e'; c++)
        if (*c != '.')
            decimal.digits[decimal.count++] = *c;
    decimal.exponent = (int)strtol(c + 1, NULL, 10);
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.digits[--decimal.count] = '\0';
    return decimal;
}

void decimal_write_plain(struct buf *out, struct decimal decimal)
{
    /* `at` indexes the digits; zeros stand on either side of them. */
    for (int at = MIN(decimal.exponent, 0); at < MAX(decimal.count, decimal.exponent + 1); at++) {
        if (at == decimal.exponent + 1)
            buf_add_char(out, '.');
        buf_add_char(out, (char)(at >= 0 && at < decimal.count ? decimal.digits[at] : '0'));
    }
}

void decimal_write_general(struct buf *out, struct decimal decimal, char letter)
{
    if (decimal.exponent >= -4 && decimal.exponent < 6)
        decimal_write_plain(out, decimal);
    else
        buf_format(out, "%c%s%s%c%+03d", decimal.digits[0], decimal.count > 1 ? "." : "",
                   decimal.digits + 1, letter, decimal.exponent);
}
