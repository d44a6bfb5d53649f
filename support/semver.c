#include "support/semver.h"

#include <inttypes.h>

#include "support/scan.h"

#define MAX_CONSTRAINT_BYTES 4096

#define IDENTIFIER DIGITS LETTERS "-"
#define SPACE " \t\n\f\r"
/* What a constraint may have in the place of a number. The bar is a quirk of the dialect. */
#define DIGITS_OR_WILDCARD DIGITS "xX*|"

/* The parts of a version as they are written; those left out are empty. */
struct spelling {
    struct str numbers[3];
    struct str prerelease;
    struct str metadata;
};

/* Takes `mark` and the run of `allowed` after it, which it returns. Without both, it takes
 * nothing. */
static struct str take_marked(struct str *rest, const char *mark, const char *allowed)
{
    struct str after = *rest;
    struct str run = STR("");

    if (scan_prefix(&after, mark))
        run = scan_run(&after, allowed);
    if (run.len > 0)
        *rest = after;
    return run;
}

static struct str take_identifiers(struct str *rest, const char *mark)
{
    struct str all = take_marked(rest, mark, IDENTIFIER);

    while (all.len > 0 && take_marked(rest, ".", IDENTIFIER).len > 0)
        all.len = (size_t)(rest->ptr - all.ptr);
    return all;
}

static bool take_spelling(struct str *rest, const char *digits, struct spelling *out)
{
    scan_prefix(rest, "v");
    for (size_t i = 0; i < COUNT(out->numbers); i++) {
        out->numbers[i] = take_marked(rest, i == 0 ? "" : ".", digits);
        if (out->numbers[0].len == 0)
            return false;
    }
    out->prerelease = take_identifiers(rest, "-");
    out->metadata = take_identifiers(rest, "+");
    return true;
}

static bool consists_of(struct str text, const char *allowed)
{
    return scan_run(&text, allowed).len > 0 && text.len == 0;
}

static bool read_number(struct str text, uint64_t *out)
{
    *out = 0;
    if (!consists_of(text, DIGITS))
        return false;
    for (size_t i = 0; i < text.len; i++) {
        if (__builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, text.ptr[i] - '0', out))
            return false;
    }
    return true;
}

bool semver_is_metadata(struct str text)
{
    return take_identifiers(&text, "").len > 0 && text.len == 0;
}

bool semver_is_prerelease(struct str text)
{
    if (!semver_is_metadata(text))
        return false;
    for (struct str part; str_split(&text, '.', &part);) {
        if (part.len > 1 && part.ptr[0] == '0' && consists_of(part, DIGITS))
            return false;
    }
    return true;
}

/* Reads the first `count` numbers, as far as they are written; the others are 0. */
static bool read_spelling(const struct spelling *spelling, size_t count, struct semver *out)
{
    uint64_t numbers[3] = { 0 };

    for (size_t i = 0; i < count && spelling->numbers[i].len > 0; i++) {
        if (!read_number(spelling->numbers[i], &numbers[i]))
            return false;
    }
    if (spelling->prerelease.len > 0 && !semver_is_prerelease(spelling->prerelease))
        return false;
    *out = (struct semver){ numbers[0], numbers[1], numbers[2], spelling->prerelease,
                            spelling->metadata };
    return true;
}

bool semver_parse(struct str text, struct semver *out)
{
    struct spelling spelling;

    return take_spelling(&text, DIGITS, &spelling) && text.len == 0 &&
           read_spelling(&spelling, 3, out);
}

static int compare_identifiers(struct str a, struct str b)
{
    uint64_t m;
    uint64_t n;
    bool a_is_number = read_number(a, &m);
    bool b_is_number = read_number(b, &n);

    if (a_is_number != b_is_number)
        return a_is_number ? -1 : 1;
    return a_is_number ? ORDER(m, n) : ORDER(str_compare(a, b), 0);
}

static int compare_prereleases(struct str a, struct str b)
{
    if (a.len == 0 || b.len == 0)
        return ORDER(a.len == 0, b.len == 0);
    for (;;) {
        struct str x;
        struct str y;
        bool more_in_a = str_split(&a, '.', &x);
        bool more_in_b = str_split(&b, '.', &y);

        if (!more_in_a || !more_in_b)
            return ORDER(more_in_a, more_in_b);
        int order = compare_identifiers(x, y);
        if (order != 0)
            return order;
    }
}

/* Compares the first `count` of major, minor and patch. */
static int compare_numbers(const struct semver *a, const struct semver *b, size_t count)
{
    const int orders[] = { ORDER(a->major, b->major), ORDER(a->minor, b->minor),
                           ORDER(a->patch, b->patch) };

    for (size_t i = 0; i < MIN(count, COUNT(orders)); i++) {
        if (orders[i] != 0)
            return orders[i];
    }
    return 0;
}

int semver_compare(const struct semver *a, const struct semver *b)
{
    int order = compare_numbers(a, b, 3);

    return order != 0 ? order : compare_prereleases(a->prerelease, b->prerelease);
}

void semver_write(struct buf *out, const struct semver *version)
{
    buf_format(out, "%" PRIu64 ".%" PRIu64 ".%" PRIu64, version->major, version->minor,
               version->patch);
    if (version->prerelease.len > 0)
        buf_format(out, "-%.*s", STR_ARG(version->prerelease));
    if (version->metadata.len > 0)
        buf_format(out, "+%.*s", STR_ARG(version->metadata));
}

/* An operator and its operand. */
struct term {
    bool (*holds)(const struct semver *version, const struct term *term);
    struct semver operand;
    size_t given; /* how many numbers come before a wildcard or the end */
    bool ends_alternative;
};

struct semver_constraint {
    char *text; /* what the operands point into */
    struct term *items;
    size_t count;
    size_t capacity;
};

static bool is_partial(const struct term *term)
{
    return term->given == 1 || term->given == 2;
}

static bool is_less(const struct semver *version, const struct term *term)
{
    return semver_compare(version, &term->operand) < 0;
}

static bool is_at_least(const struct semver *version, const struct term *term)
{
    return !is_less(version, term);
}

static bool is_greater(const struct semver *version, const struct term *term)
{
    if (is_partial(term))
        return compare_numbers(version, &term->operand, term->given) > 0;
    return semver_compare(version, &term->operand) > 0;
}

static bool is_at_most(const struct semver *version, const struct term *term)
{
    if (term->given == 0)
        return compare_numbers(version, &term->operand, 2) <= 0;
    return !is_greater(version, term);
}

static bool is_within_tilde(const struct semver *version, const struct term *term)
{
    bool is_zero = compare_numbers(&term->operand, &(struct semver){ 0 }, 3) == 0;
    size_t fixed = is_partial(term) ? term->given : is_zero ? 0 : 2;

    return is_at_least(version, term) && compare_numbers(version, &term->operand, fixed) == 0;
}

static bool is_within_caret(const struct semver *version, const struct term *term)
{
    size_t fixed = term->operand.major > 0 ? 1 : term->operand.minor > 0 ? 2 : 3;

    if (is_partial(term))
        fixed = MIN(fixed, term->given);
    return is_at_least(version, term) && compare_numbers(version, &term->operand, fixed) == 0;
}

static bool is_equal(const struct semver *version, const struct term *term)
{
    if (term->given < 3)
        return is_within_tilde(version, term);
    return semver_compare(version, &term->operand) == 0;
}

static bool is_unequal(const struct semver *version, const struct term *term)
{
    if (!is_partial(term))
        return semver_compare(version, &term->operand) != 0;
    return compare_numbers(version, &term->operand, term->given) != 0 ||
           (term->given == 2 && !str_equal(version->prerelease, term->operand.prerelease));
}

/* Longer signs come before their prefixes. */
static const struct {
    const char *sign;
    bool (*holds)(const struct semver *version, const struct term *term);
} operators[] = {
    { "!=", is_unequal }, { ">=", is_at_least },     { "=>", is_at_least },    { "<=", is_at_most },
    { "=<", is_at_most }, { "~>", is_within_tilde }, { "~", is_within_tilde }, { ">", is_greater },
    { "<", is_less },     { "^", is_within_caret },  { "=", is_equal },        { "", is_equal },
};

static bool is_open(struct str number)
{
    return number.len == 0 || (number.len == 1 && consists_of(number, "xX*"));
}

static bool take_term(struct str *rest, struct term *term)
{
    struct spelling spelling;

    scan_run(rest, SPACE);
    for (size_t i = 0; !term->holds; i++) {
        if (scan_prefix(rest, operators[i].sign))
            term->holds = operators[i].holds;
    }
    scan_run(rest, SPACE);
    if (!take_spelling(rest, DIGITS_OR_WILDCARD, &spelling))
        return false;
    while (term->given < 3 && !is_open(spelling.numbers[term->given]))
        term->given++;
    return read_spelling(&spelling, term->given, &term->operand);
}

static bool add_alternative(struct semver_constraint *constraint, struct str rest)
{
    for (;;) {
        struct term term = { 0 };

        if (!take_term(&rest, &term))
            return false;
        bool spaced = scan_run(&rest, SPACE).len > 0;
        term.ends_alternative = rest.len == 0;
        VECTOR_PUSH(constraint, term);
        if (term.ends_alternative)
            return true;
        if (!scan_prefix(&rest, ",") && !spaced)
            return false;
    }
}

/* Takes a version with the spaces before it. */
static bool take_bound(struct str *rest, struct str *bound)
{
    struct spelling spelling;

    scan_run(rest, SPACE);
    *bound = *rest;
    if (!take_spelling(rest, DIGITS_OR_WILDCARD, &spelling))
        return false;
    bound->len -= rest->len;
    return true;
}

/* Copies `text`, with each "A - B" as two terms. */
static char *expand_ranges(struct str text)
{
    autobuf out = { 0 };

    while (text.len > 0) {
        struct str rest = text;
        struct str low;
        struct str high;

        if (take_bound(&rest, &low) && scan_run(&rest, SPACE).len > 0 &&
            take_marked(&rest, "-", SPACE).len > 0 && take_bound(&rest, &high)) {
            buf_format(&out, ">= %.*s, <= %.*s ", STR_ARG(low), STR_ARG(high));
            scan_run(&rest, SPACE);
            text = rest;
        } else {
            buf_add_char(&out, text.ptr[0]);
            text = str_slice(text, 1, text.len);
        }
    }
    return buf_take(&out);
}

static bool add_alternatives(struct semver_constraint *constraint)
{
    struct str rest = str_of(constraint->text);

    for (ptrdiff_t at; (at = str_find(rest, STR("||"))) >= 0;) {
        if (!add_alternative(constraint, str_slice(rest, 0, (size_t)at)))
            return false;
        rest = str_slice(rest, (size_t)at + 2, rest.len);
    }
    return add_alternative(constraint, rest);
}

int semver_constraint_parse(struct str text, struct semver_constraint **out, struct err *err)
{
    if (text.len > MAX_CONSTRAINT_BYTES)
        return err_set(err, "a version constraint has at most %d bytes", MAX_CONSTRAINT_BYTES);

    struct semver_constraint *constraint = xcalloc(1, sizeof(*constraint));
    constraint->text = expand_ranges(text);
    if (str_find(text, STR("\0")) >= 0 || !add_alternatives(constraint)) {
        semver_constraint_free(constraint);
        return err_set(err, "\"%.*s\" is not a version constraint", STR_ARG(text));
    }
    *out = constraint;
    return 0;
}

void semver_constraint_free(struct semver_constraint *constraint)
{
    if (!constraint)
        return;
    free(constraint->items);
    free(constraint->text);
    free(constraint);
}

bool semver_satisfies(const struct semver *version, const struct semver_constraint *constraint)
{
    bool all_hold = true;
    bool names_prerelease = false;

    for (size_t i = 0; i < constraint->count; i++) {
        const struct term *term = &constraint->items[i];

        all_hold = all_hold && term->holds(version, term);
        names_prerelease = names_prerelease || term->operand.prerelease.len > 0;
        if (!term->ends_alternative)
            continue;
        if (all_hold && (names_prerelease || version->prerelease.len == 0))
            return true;
        all_hold = true;
        names_prerelease = false;
    }
    return false;
}
