/* decimal.h: the shortest decimal digits that read back as the same double. */
#pragma once
#include "support/buf.h"

struct decimal {
    char digits[18]; /* NUL-terminated, with no sign, point or trailing zero; "0" for zero */
    int count;
    int exponent; /* the magnitude is d.ddd times 10 to this power */
};

/* `number` must be finite. */
struct decimal decimal_shortest(double number);

/* "0.015" or "1500": the magnitude with no exponent. */
void decimal_write_plain(struct buf *out, struct decimal decimal);
/* The magnitude as Go's %g writes it, "1.5e+06" from a million up; `letter` is e or E. */
void decimal_write_general(struct buf *out, struct decimal decimal, char letter);
