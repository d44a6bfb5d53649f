#include "support/regex/translate.h"

#include "support/regex/characters.h"
#include "support/scan.h"
#include "support/utf8.h"

#define MAX_COUNT 1000 /* RE2's, also for the product of nested counts */
#define MAX_GROUP_DEPTH 100
#define MAX_JOINS 255 /* PCRE2's highest callout number */
#define UNBOUNDED (-1)

enum flag { FOLD = 1, MULTILINE = 2, DOT_ALL = 4, UNGREEDY = 8 };
static const char flag_letters[] = "imsU";

struct translator {
    struct str rest;
    struct translation *out;
    struct err *err;
    size_t groups;
    int depth;
};

/* The whole pattern, or the inside of a group. */
struct scope {
    unsigned flags;
    bool folding;    /* what PCRE2 was last told; the other flags it never sees */
    unsigned join;   /* where its alternatives meet, once it has two */
    unsigned copies; /* the largest product of counts in it */
};

/* What a quantifier would repeat: the end of the output, from `start`. */
struct operand {
    enum { NOTHING, CHARACTER, COMPOUND } kind;
    size_t start;
    unsigned copies;
};

struct quantifier {
    int min;
    int max;
};

static void emit(struct translator *t, const char *text)
{
    buf_add_text(&t->out->pattern, text);
}

static unsigned new_join(struct translator *t)
{
    return t->out->joins < MAX_JOINS ? ++t->out->joins : 0;
}

static void emit_callout(struct translator *t, unsigned number)
{
    buf_format(&t->out->pattern, "(?C%03u)", number);
}

/* PCRE2 makes copies of a counted group. They would share its callouts, but not their futures. */
static void forget_joins(struct translator *t, const struct operand *operand)
{
    for (char *at = t->out->pattern.data + operand->start; (at = strstr(at, "(?C")) != NULL; at++)
        memset(at + strlen("(?C"), '0', 3);
}

static void open_group_before(struct translator *t, const struct operand *operand)
{
    struct buf *pattern = &t->out->pattern;
    autofree char *tail = xstrdup(buf_text(pattern) + operand->start);

    buf_truncate(pattern, operand->start);
    buf_format(pattern, "(?:%s", tail);
}

static bool take_count(struct str *rest, int *out)
{
    struct str digits = scan_run(rest, DIGITS);
    int64_t count;

    *out = str_to_int(digits, &count) && count <= MAX_COUNT ? (int)count : MAX_COUNT + 1;
    return digits.len == 1 || (digits.len > 1 && digits.ptr[0] != '0');
}

/* A brace that starts no count is a literal. */
static bool take_quantifier(struct str *rest, struct quantifier *out)
{
    struct str after = *rest;

    if (scan_sees(*rest, "*+?")) {
        char sign = scan_bytes(rest, 1).ptr[0];

        *out = (struct quantifier){ sign == '+', sign == '?' ? 1 : UNBOUNDED };
        return true;
    }
    if (!scan_one(&after, "{") || !take_count(&after, &out->min))
        return false;
    out->max = scan_one(&after, ",") ? UNBOUNDED : out->min;
    if (out->max == UNBOUNDED && scan_sees(after, DIGITS) && !take_count(&after, &out->max))
        return false;
    if (!scan_one(&after, "}"))
        return false;
    *rest = after;
    return true;
}

static void emit_repeat(struct translator *t, const struct operand *operand, struct quantifier q,
                        bool lazy)
{
    bool is_loop = q.max == UNBOUNDED && q.min <= 1;

    if (q.min > 1 || q.max > 1)
        forget_joins(t, operand);
    if (is_loop || operand->kind == COMPOUND) {
        open_group_before(t, operand);
        emit_callout(t, is_loop ? new_join(t) : 0);
        emit(t, ")");
    }
    buf_format(&t->out->pattern, q.max == UNBOUNDED ? "{%d," : "{%d,%d", q.min, q.max);
    emit(t, lazy ? "}?" : "}");
    emit_callout(t, new_join(t));
}

static int repeat(struct translator *t, const struct scope *scope, struct operand *operand,
                  struct quantifier q)
{
    bool lazy = scan_one(&t->rest, "?") != ((scope->flags & UNGREEDY) != 0);
    struct quantifier second;

    if (operand->kind == NOTHING)
        return err_set(t->err, "a quantifier has nothing to repeat");
    if (take_quantifier(&t->rest, &second))
        return err_set(t->err, "a quantifier follows another");
    if (q.max != UNBOUNDED && q.min > q.max)
        return err_set(t->err, "a count runs backwards");
    operand->copies *= (unsigned)(q.max == UNBOUNDED ? MAX(q.min, 1) : q.max);
    if (operand->copies > MAX_COUNT)
        return err_set(t->err, "counts come to more than %d", MAX_COUNT);
    operand->copies = MAX(operand->copies, 1);
    t->out->longest_count = MAX(t->out->longest_count, (unsigned)q.min);
    emit_repeat(t, operand, q, lazy);
    operand->kind = COMPOUND;
    return 0;
}

static struct operand start_operand(struct translator *t, struct scope *scope)
{
    if (scope->folding != ((scope->flags & FOLD) != 0)) {
        scope->folding = !scope->folding;
        emit(t, scope->folding ? "(?i)" : "(?-i)");
    }
    return (struct operand){ CHARACTER, t->out->pattern.len, 1 };
}

static int translate_scope(struct translator *t, struct scope *scope);

/* From after the opening, through the closing parenthesis. */
static int translate_group(struct translator *t, struct scope *outer, const char *opening,
                           unsigned flags, struct operand *operand)
{
    *operand = start_operand(t, outer);

    struct scope inner = { .flags = flags, .folding = outer->folding, .copies = 1 };
    t->out->too_deep = ++t->depth > MAX_GROUP_DEPTH;
    if (t->out->too_deep)
        return err_set(t->err, "groups are nested more than %d deep", MAX_GROUP_DEPTH);
    emit(t, opening);
    if (translate_scope(t, &inner) < 0)
        return -1;
    if (!scan_one(&t->rest, ")"))
        return err_set(t->err, "a ( lacks its )");
    emit(t, ")");
    t->depth--;
    operand->kind = COMPOUND;
    operand->copies = inner.copies;
    return 0;
}

static unsigned take_flags(struct str *rest)
{
    unsigned flags = 0;

    while (scan_sees(*rest, flag_letters))
        flags |= 1U << (strchr(flag_letters, scan_bytes(rest, 1).ptr[0]) - flag_letters);
    return flags;
}

/* After "(?": flags for the rest of the scope, or for a group of their own. */
static int translate_flags(struct translator *t, struct scope *scope, struct operand *operand)
{
    unsigned flags = scope->flags | take_flags(&t->rest);
    bool clears = scan_one(&t->rest, "-");
    unsigned cleared = take_flags(&t->rest);

    if ((clears && !cleared) || !scan_sees(t->rest, ":)"))
        return err_set(t->err, "RE2 has no lookaround, and no flags but i, m, s and U");
    if (scan_one(&t->rest, ":"))
        return translate_group(t, scope, "(?:", flags & ~cleared, operand);
    scan_one(&t->rest, ")");
    scope->flags = flags & ~cleared;
    return 0;
}

static int translate_parenthesis(struct translator *t, struct scope *scope, struct operand *operand)
{
    bool looks_behind = str_has_prefix(t->rest, STR("?<=")) || str_has_prefix(t->rest, STR("?<!"));

    if (!looks_behind && (scan_prefix(&t->rest, "?P<") || scan_prefix(&t->rest, "?<"))) {
        struct group_name name = { scan_run(&t->rest, LETTERS DIGITS "_"), t->groups + 1 };

        if (name.name.len == 0 || !scan_one(&t->rest, ">"))
            return err_set(t->err, "a group's name is made of letters, digits and _");
        VECTOR_PUSH(&t->out->names, name);
    } else if (scan_one(&t->rest, "?")) {
        return translate_flags(t, scope, operand);
    }
    t->groups++;
    return translate_group(t, scope, "(", scope->flags, operand);
}

/* After \Q. */
static void translate_quoted(struct translator *t, struct scope *scope, struct operand *operand)
{
    while (t->rest.len > 0 && !scan_prefix(&t->rest, "\\E")) {
        *operand = start_operand(t, scope);
        translate_literal(&t->rest, t->out);
    }
}

static const struct {
    const char *re2;
    unsigned needs; /* a flag */
    const char *pcre2;
} symbols[] = {
    { "^", MULTILINE, "(?<![^\\n])" },
    { "$", MULTILINE, "(?![^\\n])" },
    { ".", DOT_ALL, "\\p{Any}" },
    { "^", 0, "\\A" },
    { "$", 0, "\\z" },
    { ".", 0, "[^\\n]" },
    { "\\A", 0, "\\A" },
    { "\\z", 0, "\\z" },
    { "\\b", 0, "\\b" },
    { "\\B", 0, "\\B" },
};

static int translate_atom(struct translator *t, struct scope *scope, struct operand *operand)
{
    *operand = start_operand(t, scope);
    for (size_t i = 0; i < COUNT(symbols); i++) {
        if ((symbols[i].needs & ~scope->flags) == 0 && scan_prefix(&t->rest, symbols[i].re2)) {
            emit(t, symbols[i].pcre2);
            operand->kind = symbols[i].re2[0] == '.' ? CHARACTER : COMPOUND;
            return 0;
        }
    }
    return translate_character(&t->rest, scope->folding, t->out, t->err);
}

static int translate_sequence(struct translator *t, struct scope *scope)
{
    struct operand operand = { .kind = NOTHING };

    while (t->rest.len > 0 && !scan_sees(t->rest, "|)")) {
        struct quantifier quantifier;
        int status = 0;

        if (take_quantifier(&t->rest, &quantifier))
            status = repeat(t, scope, &operand, quantifier);
        else if (scan_one(&t->rest, "("))
            status = translate_parenthesis(t, scope, &operand);
        else if (scan_prefix(&t->rest, "\\Q"))
            translate_quoted(t, scope, &operand);
        else
            status = translate_atom(t, scope, &operand);
        if (status < 0)
            return -1;
        scope->copies = MAX(scope->copies, operand.copies);
    }
    return 0;
}

static int translate_scope(struct translator *t, struct scope *scope)
{
    for (bool first = true;; first = false) {
        if (translate_sequence(t, scope) < 0)
            return -1;

        bool more = scan_one(&t->rest, "|");
        if (first && more)
            scope->join = new_join(t);
        if (!first || more)
            emit_callout(t, scope->join);
        if (!more)
            return 0;
        emit(t, "|");
    }
}

int regex_translate(struct str pattern, struct translation *out, struct err *err)
{
    struct translator t = { .rest = pattern, .out = out, .err = err };
    struct scope scope = { .copies = 1 };

    if (!utf8_is_valid(pattern))
        return err_set(err, "not valid UTF-8");
    emit_callout(&t, 0);
    if (translate_scope(&t, &scope) < 0)
        return -1;
    return t.rest.len == 0 ? 0 : err_set(err, "a ) lacks its (");
}

void translation_free(struct translation *translation)
{
    buf_free(&translation->pattern);
    free(translation->names.items);
}
