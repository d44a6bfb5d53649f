#include "support/regex/characters.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>

#include "support/scan.h"
#include "support/utf8.h"

#define LAST_CODE_POINT 0x10FFFF
#define LONG_S 0x17F  /* folds to s */
#define KELVIN 0x212A /* folds to k */

/* One class being read and written. */
struct class
{
    struct str *rest;
    bool fold;
    struct translation *out;
    struct err *err;
};

static const struct {
    const char *name;
    const char *ranges; /* pairs of first and last; \1 stands for NUL */
} ascii_classes[] = {
    { "\\d", "09" },         { "\\s", "\t\n\f\r  " },
    { "\\w", "09AZaz__" },   { "alnum", "09AZaz" },
    { "alpha", "AZaz" },     { "ascii", "\1\x7F" },
    { "blank", "\t\t  " },   { "cntrl", "\1\x1F\x7F\x7F" },
    { "digit", "09" },       { "graph", "!~" },
    { "lower", "az" },       { "print", " ~" },
    { "punct", "!/:@[`{~" }, { "space", "\t\r  " },
    { "upper", "AZ" },       { "word", "09AZaz__" },
    { "xdigit", "09AFaf" },
};

/* PCRE2's name of each general category, then the others that RE2 knows it by. */
static const char *const categories[] = {
    "Any",
    "L& lc casedletter",
    "C other",
    "Cc control cntrl",
    "Cf format",
    "Cn unassigned",
    "Co privateuse",
    "Cs surrogate",
    "L letter",
    "Ll lowercaseletter",
    "Lm modifierletter",
    "Lo otherletter",
    "Lt titlecaseletter",
    "Lu uppercaseletter",
    "M mark combiningmark",
    "Mc spacingmark",
    "Me enclosingmark",
    "Mn nonspacingmark",
    "N number",
    "Nd decimalnumber digit",
    "Nl letternumber",
    "No othernumber",
    "P punctuation punct",
    "Pc connectorpunctuation",
    "Pd dashpunctuation",
    "Pe closepunctuation",
    "Pf finalpunctuation",
    "Pi initialpunctuation",
    "Po otherpunctuation",
    "Ps openpunctuation",
    "S symbol",
    "Sc currencysymbol",
    "Sk modifiersymbol",
    "Sm mathsymbol",
    "So othersymbol",
    "Z separator",
    "Zl lineseparator",
    "Zp paragraphseparator",
    "Zs spaceseparator",
};

static bool is_surrogate(int32_t c)
{
    return c >= 0xD800 && c <= 0xDFFF;
}

static void add_range(struct class *class, int32_t first, int32_t last)
{
    first = is_surrogate(first) ? 0xE000 : first;
    last = is_surrogate(last) ? 0xD7FF : last;
    if (first > last) {
        buf_add_text(&class->out->pattern, "\\p{Cs}"); /* matches nothing */
        return;
    }
    buf_format(&class->out->pattern, "\\x{%x}-\\x{%x}", first, last);
    class->out->folded += class->fold ? (size_t)(last - first) : 0;
}

static bool in_ranges(const char *ranges, int c)
{
    for (; *ranges; ranges += 2) {
        if (c >= (ranges[0] == '\1' ? 0 : ranges[0]) && c <= ranges[1])
            return true;
    }
    return false;
}

static bool in_class(const struct class *class, const char *ranges, int c)
{
    if (!class->fold)
        return in_ranges(ranges, c);
    return in_ranges(ranges, tolower(c)) || in_ranges(ranges, toupper(c));
}

/* RE2 folds a class before it negates it, and PCRE2 after; so negation is done here. */
static bool add_ascii_class(struct class *class, struct str name, bool negated)
{
    const char *ranges = NULL;

    for (size_t i = 0; i < COUNT(ascii_classes); i++) {
        if (str_is(name, ascii_classes[i].name))
            ranges = ascii_classes[i].ranges;
    }
    if (!ranges)
        return false;
    for (int c = 0; c < 0x80; c++) {
        int first = c;

        while (c < 0x80 && in_class(class, ranges, c) != negated)
            c++;
        if (c > first)
            add_range(class, first, c - 1);
    }
    if (negated && class->fold && in_class(class, ranges, 'k')) {
        add_range(class, 0x80, LONG_S - 1);
        add_range(class, LONG_S + 1, KELVIN - 1);
        add_range(class, KELVIN + 1, LAST_CODE_POINT);
    } else if (negated) {
        add_range(class, 0x80, LAST_CODE_POINT);
    }
    return true;
}

/* PCRE2's name of the category, or nothing. */
static struct str find_category(struct str name)
{
    for (size_t i = 0; i < COUNT(categories); i++) {
        struct str names = str_of(categories[i]);
        struct str own = str_slice(names, 0, strcspn(names.ptr, " "));

        for (struct str alias; str_split(&names, ' ', &alias);) {
            if (str_equal_fold(name, alias))
                return own;
        }
    }
    return STR("");
}

static bool is_script(const char *name)
{
    autofree char *probe = xformat("\\p{sc:%s}", name);
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)probe, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset, NULL);
    bool known = code != NULL;

    pcre2_code_free(code);
    return known;
}

static bool add_property(struct class *class, struct str written, bool negated)
{
    autobuf name = { 0 };

    for (size_t i = 0; i < written.len; i++) {
        if (char_in(written.ptr[i], LETTERS))
            buf_add_char(&name, (char)tolower(written.ptr[i]));
        else if (!char_in(written.ptr[i], "_- "))
            return false;
    }
    if (str_is(buf_str(&name), "ascii"))
        return add_ascii_class(class, STR("ascii"), negated);

    bool assigned = str_is(buf_str(&name), "assigned");
    struct str category = assigned ? STR("Cn") : find_category(buf_str(&name));
    char sign = negated != assigned ? 'P' : 'p';

    if (class->fold && (str_is(category, "Lu") || str_is(category, "Ll") || str_is(category, "Lt")))
        category = STR("L&");
    if (category.len > 0)
        buf_format(&class->out->pattern, "\\%c{%.*s}", sign, STR_ARG(category));
    else if (is_script(buf_text(&name)))
        buf_format(&class->out->pattern, "\\%c{sc:%s}", sign, buf_text(&name));
    else
        return false;
    return true;
}

/* After \p or \P. */
static int take_property(struct class *class, bool negated)
{
    bool braced = scan_one(class->rest, "{");
    struct str name = braced ? scan_until(class->rest, "}")
                             : scan_bytes(class->rest, scan_sees(*class->rest, LETTERS));

    negated ^= scan_one(&name, "^");
    if ((braced && !scan_one(class->rest, "}")) || !add_property(class, name, negated))
        return err_set(class->err, "unknown Unicode class \"%.*s\"", STR_ARG(name));
    return 0;
}

static bool sees_class_escape(struct str rest)
{
    return scan_one(&rest, "\\") && scan_sees(rest, "dswDSWpP");
}

static int take_class_escape(struct class *class)
{
    char letter = scan_bytes(class->rest, 2).ptr[1];
    const char name[] = { '\\', (char)tolower(letter), '\0' };

    if (add_ascii_class(class, str_of(name), isupper(letter)))
        return 0;
    return take_property(class, letter == 'P');
}

#define OCTAL "01234567"
#define HEX DIGITS "abcdefABCDEF"

/* Takes `fewest` to `most` digits; -1 if there are fewer, or they make no code point. */
static int32_t take_code(struct str *rest, const char *digits, size_t fewest, size_t most)
{
    int base = strcmp(digits, OCTAL) == 0 ? 8 : 16;
    int32_t code = 0;
    size_t count = 0;

    for (; count < most && code <= LAST_CODE_POINT && scan_sees(*rest, digits); count++) {
        int digit = tolower(scan_bytes(rest, 1).ptr[0]);

        code = code * base + (isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return count >= fewest && code <= LAST_CODE_POINT ? code : -1;
}

/* After a backslash: the character that the escape stands for, or -1. */
static int32_t take_escape(struct str *rest)
{
    static const char letters[] = "afnrtv";

    if (scan_sees(*rest, OCTAL))
        return take_code(rest, OCTAL, rest->ptr[0] == '0' ? 1 : 2, 3);
    if (scan_prefix(rest, "x{")) {
        int32_t code = take_code(rest, HEX, 1, SIZE_MAX);

        return scan_one(rest, "}") ? code : -1;
    }
    if (scan_one(rest, "x"))
        return take_code(rest, HEX, 2, 2);
    if (scan_sees(*rest, letters))
        return "\a\f\n\r\t\v"[strchr(letters, utf8_next(rest)) - letters];

    int32_t c = rest->len > 0 ? utf8_next(rest) : -1;
    return c >= 0 && c < 0x80 && !isalnum(c) ? c : -1;
}

static int take_single(struct class *class, int32_t *out)
{
    const char *start = class->rest->ptr;

    if (class->rest->len == 0)
        return err_set(class->err, "a [ lacks its ]");
    *out = scan_one(class->rest, "\\") ? take_escape(class->rest) : utf8_next(class->rest);
    if (*out < 0)
        return err_set(class->err, "RE2 has no escape %.*s", (int)(class->rest->ptr - start),
                       start);
    return 0;
}

static int take_range(struct class *class)
{
    int32_t first;

    if (take_single(class, &first) < 0)
        return -1;
    int32_t last = first;
    if (!str_has_prefix(*class->rest, STR("-]")) && scan_one(class->rest, "-") &&
        take_single(class, &last) < 0)
        return -1;
    if (last < first)
        return err_set(class->err, "a range of characters runs backwards");
    add_range(class, first, last);
    return 0;
}

static int take_member(struct class *class)
{
    struct str after = *class->rest;
    ptrdiff_t end = scan_prefix(&after, "[:") ? str_find(after, STR(":]")) : -1;

    if (end < 0)
        return sees_class_escape(*class->rest) ? take_class_escape(class) : take_range(class);

    struct str name = scan_bytes(&after, (size_t)end);
    bool negated = scan_one(&name, "^");
    if (scan_sees(name, "\\") || !add_ascii_class(class, name, negated))
        return err_set(class->err, "unknown class [:%.*s:]", STR_ARG(name));
    *class->rest = str_slice(after, 2, after.len);
    return 0;
}

static int take_bracketed(struct class *class)
{
    if (scan_one(class->rest, "^"))
        buf_add_char(&class->out->pattern, '^');
    do {
        if (take_member(class) < 0)
            return -1;
    } while (!scan_one(class->rest, "]"));
    return 0;
}

static void add_literal(struct translation *out, int32_t c)
{
    if (is_surrogate(c))
        buf_add_text(&out->pattern, "\\p{Cs}");
    else
        buf_format(&out->pattern, "\\x{%x}", c);
}

void translate_literal(struct str *rest, struct translation *out)
{
    add_literal(out, utf8_next(rest));
}

int translate_character(struct str *rest, bool fold, struct translation *out, struct err *err)
{
    struct class class = { rest, fold, out, err };
    int32_t c;

    if (scan_sees(*rest, "[") || sees_class_escape(*rest)) {
        buf_add_char(&out->pattern, '[');
        if ((scan_one(rest, "[") ? take_bracketed(&class) : take_class_escape(&class)) < 0)
            return -1;
        buf_add_char(&out->pattern, ']');
        return 0;
    }
    if (take_single(&class, &c) < 0)
        return -1;
    add_literal(out, c);
    return 0;
}
