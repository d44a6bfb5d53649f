#include "template/funcs/names.h"

#include "support/scan.h"
#include "template/go/unicode.h"

#define MAX_NAME_LENGTH 253
#define MAX_BRANCH_SLUG_LENGTH 50
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz" DIGITS

/* For each 256 code points, their spellings in [-a-z0-9_], each followed by a comma. */
static const char *const transliterations[] = {
#include "template/funcs/transliterations.inc"
};

static const struct {
    int32_t code_point;
    const char *spelling;
} branch_spellings[] = {
    { '&', "and" },  { '@', "at" },   { '"', "" },     { '\'', "" },    { 0x2019, "" },
    { 0x2012, "-" }, { 0x2013, "-" }, { 0x2014, "-" }, { 0x2015, "-" },
};

static struct str trim_any(struct str text, const char *set)
{
    scan_run(&text, set);
    while (text.len > 0 && char_in(text.ptr[text.len - 1], set))
        text.len--;
    return text;
}

/* `c` in lower case if it is then in `allowed`, or else a dash. */
static char fit_character(int32_t c, const char *allowed)
{
    c = unicode_to_lower(c);
    return (char)(c < 0x80 && char_in((char)c, allowed) ? c : '-');
}

void name_normalize(struct buf *out, struct str text)
{
    char name[MAX_NAME_LENGTH];
    size_t length = 0;

    while (text.len > 0 && length < sizeof(name))
        name[length++] = fit_character(utf8_next(&text), NAME_CHARACTERS ".");
    buf_add(out, trim_any((struct str){ name, length }, "-."));
}

/* Writes `text` with one dash for each run of dashes and dots, and cuts it between words. */
static void write_slug(struct buf *out, struct str text, int64_t limit)
{
    autobuf words = { 0 };

    while (text.len > 0) {
        buf_add(&words, scan_until(&text, "-."));
        if (scan_run(&text, "-.").len > 0)
            buf_add_char(&words, '-');
    }

    struct str slug = trim_any(buf_str(&words), "-_");
    if (limit > 0 && slug.len > (size_t)limit) {
        const char *dash = memrchr(slug.ptr, '-', (size_t)limit + 1);

        slug.len = dash ? (size_t)(dash - slug.ptr) : (size_t)limit;
    }
    buf_add(out, slug);
}

void name_slugify(struct buf *out, struct str text, int64_t limit, bool between_words)
{
    autobuf name = { 0 };

    name_normalize(&name, text);
    if (!between_words && name.len > (size_t)limit)
        buf_truncate(&name, (size_t)limit);
    write_slug(out, buf_str(&name), limit);
}

static struct str transliterate(int32_t c)
{
    if ((size_t)c / 256 >= COUNT(transliterations))
        return STR("");

    const char *spelling = transliterations[c / 256];
    for (int i = 0; i < c % 256; i++)
        spelling = strchr(spelling, ',') + 1;
    return (struct str){ spelling, strcspn(spelling, ",") };
}

static void add_branch_character(struct buf *out, int32_t c)
{
    for (size_t i = 0; i < COUNT(branch_spellings); i++) {
        if (branch_spellings[i].code_point == c) {
            buf_add_text(out, branch_spellings[i].spelling);
            return;
        }
    }
    if (c < 0x80)
        buf_add_char(out, fit_character(c, NAME_CHARACTERS));
    else
        buf_add(out, transliterate(c));
}

void name_branch_slug(struct buf *out, struct str branch)
{
    autobuf ascii = { 0 };

    for (struct str rest = unicode_trim_space(branch); rest.len > 0;)
        add_branch_character(&ascii, utf8_next(&rest));
    write_slug(out, buf_str(&ascii), MAX_BRANCH_SLUG_LENGTH);
}
