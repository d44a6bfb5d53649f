#include "template/go/unicode.h"

#include <utf8proc.h>

#define SHARP_S 0xDF

static bool in_categories(int32_t c, utf8proc_category_t first, utf8proc_category_t last)
{
    utf8proc_category_t category = utf8proc_category(c);

    return category >= first && category <= last;
}

bool unicode_is_letter(int32_t c)
{
    return in_categories(c, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

bool unicode_is_digit(int32_t c)
{
    return utf8proc_category(c) == UTF8PROC_CATEGORY_ND;
}

bool unicode_is_number(int32_t c)
{
    return in_categories(c, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool unicode_is_upper(int32_t c)
{
    return utf8proc_category(c) == UTF8PROC_CATEGORY_LU;
}

bool unicode_is_lower(int32_t c)
{
    return utf8proc_category(c) == UTF8PROC_CATEGORY_LL;
}

bool unicode_is_title(int32_t c)
{
    return utf8proc_category(c) == UTF8PROC_CATEGORY_LT;
}

bool unicode_is_punct(int32_t c)
{
    return in_categories(c, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO);
}

bool unicode_is_space(int32_t c)
{
    if (c < 0x80)
        return c == ' ' || (c >= '\t' && c <= '\r');
    return c == 0x85 || in_categories(c, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool unicode_is_print(int32_t c)
{
    if (c < 0x80)
        return c >= ' ' && c != 0x7F;
    return in_categories(c, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_SO);
}

/* utf8proc gives the sharp s a capital, which Unicode's simple mapping does not. */
int32_t unicode_to_upper(int32_t c)
{
    return c == SHARP_S ? c : utf8proc_toupper(c);
}

int32_t unicode_to_lower(int32_t c)
{
    return utf8proc_tolower(c);
}

int32_t unicode_to_title(int32_t c)
{
    return c == SHARP_S ? c : utf8proc_totitle(c);
}

struct str unicode_trim_space(struct str s)
{
    for (struct str rest = s; rest.len && unicode_is_space(utf8_next(&rest));)
        s = rest;
    for (struct str rest = s; rest.len && unicode_is_space(utf8_last(&rest));)
        s = rest;
    return s;
}
