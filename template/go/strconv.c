#include "template/go/strconv.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "support/decimal.h"
#include "template/go/unicode.h"

#define NOT_A_DIGIT 36

/* Each letter, after a backslash, stands for the character at the same place below it. */
static const char escape_letters[] = "abfnrtv\\";
static const char escaped_characters[] = "\a\b\f\n\r\t\v\\";

static void quote_code_point(struct buf *out, int32_t c, char quote, bool ascii_only)
{
    const char *escaped = c > 0 && c < 0x80 ? strchr(escaped_characters, c) : NULL;

    if (c == quote || escaped) {
        buf_add_char(out, '\\');
        buf_add_char(out, *(escaped ? &escape_letters[escaped - escaped_characters] : &quote));
    } else if (unicode_is_print(c) && (c < 0x80 || !ascii_only)) {
        utf8_encode(out, c);
    } else if (c < 0x80) {
        buf_format(out, "\\x%02x", c);
    } else {
        buf_format(out, c < 0x10000 ? "\\u%04x" : "\\U%08x", c);
    }
}

void strconv_quote(struct buf *out, struct str s, char quote, bool ascii_only)
{
    buf_add_char(out, quote);
    while (s.len && !buf_is_full(out)) {
        const char *start = s.ptr;
        int32_t c = utf8_next(&s);

        if (c == UTF8_REPLACEMENT && s.ptr == start + 1)
            buf_format(out, "\\x%02x", (unsigned char)*start);
        else
            quote_code_point(out, c, quote, ascii_only);
    }
    buf_add_char(out, quote);
}

static unsigned digit_value(char c)
{
    if (isdigit((unsigned char)c))
        return c - '0';
    return isalpha((unsigned char)c) ? tolower(c) - 'a' + 10 : NOT_A_DIGIT;
}

static bool take_digits(struct str *rest, size_t count, unsigned base, int32_t *out)
{
    uint64_t number;

    if (rest->len < count ||
        strconv_parse_uint(str_slice(*rest, 0, count), base, &number) != STRCONV_OK ||
        number > 0x10FFFF || (number >= 0xD800 && number <= 0xDFFF))
        return false;
    *rest = str_slice(*rest, count, rest->len);
    *out = (int32_t)number;
    return true;
}

/* Takes one character or escape off non-empty `*rest`. \x and octal escapes give a byte. */
static bool take_character(struct str *rest, char quote, int32_t *c, bool *is_byte)
{
    *c = utf8_next(rest);
    *is_byte = false;
    if (*c != '\\')
        return *c != quote && *c != '\n';
    if (!rest->len)
        return false;
    if (isdigit((unsigned char)rest->ptr[0])) {
        *is_byte = true;
        return take_digits(rest, 3, 8, c) && *c <= 0xFF;
    }

    int32_t letter = utf8_next(rest);
    *is_byte = letter == 'x';
    if (letter == 'x')
        return take_digits(rest, 2, 16, c);
    if (letter == 'u' || letter == 'U')
        return take_digits(rest, letter == 'u' ? 4 : 8, 16, c);

    const char *known = letter > 0 && letter < 0x80 ? strchr(escape_letters, letter) : NULL;
    *c = known ? (unsigned char)escaped_characters[known - escape_letters] : letter;
    return known || letter == quote;
}

bool strconv_unquote(struct buf *out, struct str literal)
{
    struct str rest = str_slice(literal, 1, literal.len - 1);

    if (literal.ptr[0] == '`') {
        for (struct str line; str_split(&rest, '\r', &line);)
            buf_add(out, line);
        return true;
    }
    while (rest.len) {
        int32_t c;
        bool is_byte;

        if (!take_character(&rest, '"', &c, &is_byte))
            return false;
        if (is_byte)
            buf_add_char(out, (char)c);
        else
            utf8_encode(out, c);
    }
    return true;
}

bool strconv_unquote_char(struct str literal, int32_t *out)
{
    struct str rest = str_slice(literal, 1, literal.len - 1);
    bool is_byte;

    return rest.len && take_character(&rest, '\'', out, &is_byte) && !rest.len;
}

/* Takes a + or - off `*s`, and tells whether it was a minus. */
static bool take_sign(struct str *s)
{
    bool negative = str_has_prefix(*s, STR("-"));

    if (negative || str_has_prefix(*s, STR("+")))
        *s = str_slice(*s, 1, s->len);
    return negative;
}

/* The base that a 0x, 0o or 0b before digits gives, or 0. */
static unsigned prefixed_base(struct str s)
{
    if (s.len < 3 || s.ptr[0] != '0')
        return 0;
    switch (tolower((unsigned char)s.ptr[1])) {
    case 'x':
        return 16;
    case 'o':
        return 8;
    case 'b':
        return 2;
    default:
        return 0;
    }
}

/* An underscore stands between two digits, or between a prefix and a digit. */
static bool underscores_are_placed_well(struct str s)
{
    unsigned base = prefixed_base(s);
    unsigned digits = MAX(base, 10);

    for (size_t i = 0; i < s.len; i++) {
        if (s.ptr[i] != '_')
            continue;
        bool follows_digit = (base && i == 2) || (i > 0 && digit_value(s.ptr[i - 1]) < digits);
        if (!follows_digit || i + 1 == s.len || digit_value(s.ptr[i + 1]) >= digits)
            return false;
    }
    return true;
}

enum strconv_result strconv_parse_uint(struct str s, unsigned base, uint64_t *out)
{
    bool is_literal = base == 0;
    size_t start = 0;
    uint64_t number = 0;

    *out = 0;
    if (!s.len || (is_literal && !underscores_are_placed_well(s)))
        return STRCONV_SYNTAX;
    if (is_literal && prefixed_base(s)) {
        base = prefixed_base(s);
        start = 2;
    } else if (is_literal) {
        base = s.ptr[0] == '0' ? 8 : 10;
    }
    for (size_t i = start; i < s.len; i++) {
        if (is_literal && s.ptr[i] == '_')
            continue;
        unsigned digit = digit_value(s.ptr[i]);
        if (digit >= base)
            return STRCONV_SYNTAX;
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit, &number)) {
            *out = UINT64_MAX;
            return STRCONV_RANGE;
        }
    }
    *out = number;
    return STRCONV_OK;
}

enum strconv_result strconv_parse_int(struct str s, unsigned base, int64_t *out)
{
    bool negative = take_sign(&s);
    uint64_t most = (uint64_t)INT64_MAX + negative;
    uint64_t magnitude;
    enum strconv_result result = strconv_parse_uint(s, base, &magnitude);

    if (magnitude > most) {
        magnitude = most;
        result = STRCONV_RANGE;
    }
    *out = (int64_t)(negative ? -magnitude : magnitude);
    return result;
}

enum strconv_result strconv_parse_float(struct str s, double *out)
{
    struct str digits = s;
    bool negative = take_sign(&digits);
    autobuf plain = { 0 };
    char *end;

    *out = 0;
    if (str_equal_fold(s, STR("nan"))) {
        *out = NAN;
        return STRCONV_OK;
    }
    if (str_equal_fold(digits, STR("inf")) || str_equal_fold(digits, STR("infinity"))) {
        *out = negative ? -INFINITY : INFINITY;
        return STRCONV_OK;
    }
    if (!digits.len || (digits.ptr[0] != '.' && digit_value(digits.ptr[0]) > 9) ||
        !underscores_are_placed_well(digits))
        return STRCONV_SYNTAX;
    for (struct str part; str_split(&s, '_', &part);)
        buf_add(&plain, part);

    const char *text = buf_text(&plain);
    double number = strtod(text, &end);
    if (end != text + plain.len || (prefixed_base(digits) && !strpbrk(text, "pP")))
        return STRCONV_SYNTAX;
    *out = number;
    return isinf(number) ? STRCONV_RANGE : STRCONV_OK;
}

/* Unlike C's %a, the first digit is always 1, and the exponent has two digits. */
static void format_hexadecimal(struct buf *out, double magnitude, bool upper, int precision)
{
    int exponent = 1;
    double mantissa = magnitude == 0 ? 0 : 2 * frexp(magnitude, &exponent);
    autobuf text = { 0 };

    buf_format(&text, upper ? "%.*A" : "%.*a", precision, mantissa);
    buf_truncate(&text, text.len - strlen("+0"));
    if (text.data[2] == '2') {
        text.data[2] = '1';
        exponent++;
    }
    buf_format(out, "%s%+03d", text.data, exponent - 1);
}

static void format_binary(struct buf *out, double magnitude)
{
    int exponent = MAX(magnitude == 0 ? INT32_MIN : ilogb(magnitude), -1022) - 52;

    buf_format(out, "%" PRIu64 "p%+d", (uint64_t)ldexp(magnitude, -exponent), exponent);
}

void strconv_format_float(struct buf *out, double magnitude, char format, int precision)
{
    bool upper = isupper((unsigned char)format);

    switch (tolower((unsigned char)format)) {
    case 'b':
        format_binary(out, magnitude);
        break;
    case 'x':
        format_hexadecimal(out, magnitude, upper, precision);
        break;
    case 'e':
        buf_format(out, upper ? "%.*E" : "%.*e", precision, magnitude);
        break;
    case 'f':
        buf_format(out, "%.*f", precision, magnitude);
        break;
    default:
        if (precision < 0)
            decimal_write_general(out, decimal_shortest(magnitude), upper ? 'E' : 'e');
        else
            buf_format(out, upper ? "%.*G" : "%.*g", precision, magnitude);
    }
}

int64_t strconv_truncate(double number)
{
    return number >= -0x1p63 && number < 0x1p63 ? (int64_t)number : INT64_MIN;
}
