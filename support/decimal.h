/* decimal.h: the shortest decimal digits that read back as the same double. */
#pragma once

struct decimal {
    char digits[18]; /* NUL-terminated, with no sign, point or trailing zero; "0" for zero */
    int count;
    int exponent; /* the magnitude is d.ddd times 10 to this power */
};

/* `number` must be finite. */
struct decimal decimal_shortest(double number);
