/* format_printf.c: reads a Sprintf format, and pairs its verbs with the arguments. */
#include "support/scan.h"
#include "support/utf8.h"
#include "template/go/format.h"

#define MAX_WIDTH 1000000

struct reader {
    struct buf *out;
    struct str rest;
    const struct value *args;
    size_t count;
    size_t next;     /* the argument for the next verb or star */
    bool reordered;  /* the format has an [index], so arguments may be left over */
    bool unclosed;   /* no ] is left, so there is no need to search again */
    bool bad_index;  /* in this verb */
    bool just_index; /* the last thing read was an [index] */
};

/* As in Go, an absurd number swallows the rest of the format. */
static bool take_number(struct str *rest, int *number)
{
    bool found = false;

    for (*number = 0; scan_sees(*rest, DIGITS); found = true) {
        if (*number > MAX_WIDTH) {
            *number = 0;
            rest->len = 0;
            return false;
        }
        *number = *number * 10 + utf8_next(rest) - '0';
    }
    return found;
}

static void take_flags(struct reader *s, struct format_spec *spec)
{
    for (;;) {
        if (scan_one(&s->rest, "#"))
            spec->sharp = true;
        else if (scan_one(&s->rest, "0"))
            spec->zero = true;
        else if (scan_one(&s->rest, "+"))
            spec->plus = true;
        else if (scan_one(&s->rest, "-"))
            spec->minus = true;
        else if (scan_one(&s->rest, " "))
            spec->space = true;
        else
            return;
    }
}

static void take_index(struct reader *s)
{
    int index = 0;

    s->just_index = false;
    if (!scan_one(&s->rest, "["))
        return;
    s->reordered = true;

    ptrdiff_t end = s->rest.len < 2 || s->unclosed ? -1 : str_find(s->rest, STR("]"));
    s->unclosed = end < 0;
    if (end >= 0) {
        struct str digits = str_slice(s->rest, 0, end);

        s->rest = str_slice(s->rest, end + 1, s->rest.len);
        s->just_index = take_number(&digits, &index) && !digits.len;
    }
    if (s->just_index && index >= 1 && (size_t)index <= s->count)
        s->next = index - 1;
    else
        s->bad_index = true;
}

/* The number that a star stands for. */
static bool take_argument(struct reader *s, int *number)
{
    s->just_index = false;
    if (s->next >= s->count)
        return false;

    struct value arg = s->args[s->next++];
    if (arg.kind != VALUE_INT || arg.integer > MAX_WIDTH ||
        arg.integer < (value_is_unsigned(arg) ? 0 : -MAX_WIDTH))
        return false;
    *number = (int)arg.integer;
    return true;
}

static void take_width(struct reader *s, struct format_spec *spec)
{
    take_index(s);
    if (!scan_one(&s->rest, "*")) {
        s->bad_index |= take_number(&s->rest, &spec->width) && s->just_index;
    } else if (!take_argument(s, &spec->width)) {
        buf_add_text(s->out, "%!(BADWIDTH)");
    } else if (spec->width < 0) {
        spec->width = -spec->width;
        spec->minus = true;
    }
}

static void take_precision(struct reader *s, struct format_spec *spec)
{
    if (s->rest.len < 2 || !scan_one(&s->rest, "."))
        return;
    s->bad_index |= s->just_index;
    take_index(s);
    spec->has_precision = true;
    if (!scan_one(&s->rest, "*")) {
        take_number(&s->rest, &spec->precision);
    } else if (!take_argument(s, &spec->precision) || spec->precision < 0) {
        spec->precision = 0;
        spec->has_precision = false;
        buf_add_text(s->out, "%!(BADPREC)");
    }
}

static void print_directive(struct reader *s)
{
    struct format_spec spec = { 0 };

    s->bad_index = false;
    take_flags(s, &spec);
    take_width(s, &spec);
    take_precision(s, &spec);
    if (!s->just_index)
        take_index(s);
    if (!s->rest.len) {
        buf_add_text(s->out, "%!(NOVERB)");
        return;
    }
    spec.verb = utf8_next(&s->rest);
    if (spec.verb == '%') {
        buf_add_char(s->out, '%');
    } else if (s->bad_index || s->next >= s->count) {
        buf_add_text(s->out, "%!");
        utf8_encode(s->out, spec.verb);
        buf_add_text(s->out, s->bad_index ? "(BADINDEX)" : "(MISSING)");
    } else {
        format_value(s->out, spec, s->args[s->next++]);
    }
}

static void print_leftovers(const struct reader *s)
{
    for (size_t i = s->next; i < s->count; i++) {
        buf_add_text(s->out, i == s->next ? "%!(EXTRA " : ", ");
        if (!value_is_absent(s->args[i]))
            buf_format(s->out, "%s=", value_type_name(s->args[i]));
        value_print(s->out, s->args[i]);
    }
    buf_add_char(s->out, ')');
}

void format_printf(struct buf *out, struct str format, const struct value *args, size_t count)
{
    struct reader s = { .out = out, .rest = format, .args = args, .count = count };
    ptrdiff_t percent;

    while (!buf_is_full(out) && (percent = str_find(s.rest, STR("%"))) >= 0) {
        buf_add(out, str_slice(s.rest, 0, percent));
        s.rest = str_slice(s.rest, percent + 1, s.rest.len);
        print_directive(&s);
    }
    buf_add(out, s.rest);
    if (!s.reordered && s.next < count)
        print_leftovers(&s);
}
