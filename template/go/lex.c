#include "template/go/lex.h"

#include "template/go/unicode.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

static struct str rest_of(const struct lexer *lexer)
{
    return str_slice(lexer->source, lexer->offset, lexer->source.len);
}

static bool has_one_of(struct str s, size_t at, const char *set)
{
    return at < s.len && s.ptr[at] && strchr(set, s.ptr[at]);
}

static bool accept_one(struct lexer *lexer, const char *set)
{
    bool found = has_one_of(lexer->source, lexer->offset, set);

    lexer->offset += found;
    return found;
}

static void accept_run(struct lexer *lexer, const char *set)
{
    while (has_one_of(lexer->source, lexer->offset, set))
        lexer->offset++;
}

static bool accept_text(struct lexer *lexer, struct str text)
{
    bool found = str_has_prefix(rest_of(lexer), text);

    lexer->offset += found ? text.len : 0;
    return found;
}

static bool accept_name(struct lexer *lexer)
{
    size_t start = lexer->offset;

    for (struct str rest = rest_of(lexer); rest.len; lexer->offset = lexer->source.len - rest.len) {
        int32_t c = unicode_next(&rest);

        if (c != '_' && !unicode_is_letter(c) && !unicode_is_digit(c))
            break;
    }
    return lexer->offset > start;
}

/* "}}", or " -}}" with the white space that it trims. */
static bool accept_close(struct lexer *lexer)
{
    struct lexer trimming = *lexer;

    if (!accept_one(&trimming, SPACES) || !accept_text(&trimming, STR("-}}")))
        return accept_text(lexer, STR("}}"));
    accept_run(&trimming, SPACES);
    *lexer = trimming;
    return true;
}

static bool starts_with_trimming_open(struct str s)
{
    return str_has_prefix(s, STR("{{-")) && has_one_of(s, 3, SPACES);
}

static struct token token_from(const struct lexer *lexer, size_t start, enum token_kind kind)
{
    return (struct token){ kind, str_slice(lexer->source, start, lexer->offset), start, false };
}

static struct token fault(size_t offset, const char *message)
{
    return (struct token){ TOKEN_FAULT, str_of(message), offset, false };
}

static struct token lex_name(struct lexer *lexer, size_t start, enum token_kind kind)
{
    accept_name(lexer);

    struct str rest = rest_of(lexer);
    if (str_has_prefix(rest, STR("-")) && kind == TOKEN_FIELD)
        return fault(lexer->offset, "a field name cannot hold \"-\"; write index . \"a-b\"");
    if (rest.len && !has_one_of(rest, 0, SPACES ".,|:()") && !str_has_prefix(rest, STR("}}")))
        return fault(lexer->offset, "this character cannot be part of a name");
    if (kind == TOKEN_FIELD && lexer->offset == start + 1)
        kind = TOKEN_DOT;
    return token_from(lexer, start, kind);
}

static void accept_number(struct lexer *lexer)
{
    const char *digits = DIGITS "_";
    const char *exponent = "eE";

    accept_one(lexer, "+-");
    if (accept_one(lexer, "0")) {
        if (accept_one(lexer, "xX")) {
            digits = DIGITS "_abcdefABCDEF";
            exponent = "pP";
        } else if (accept_one(lexer, "oObB")) {
            exponent = "";
        }
    }
    accept_run(lexer, digits);
    if (accept_one(lexer, "."))
        accept_run(lexer, digits);
    if (accept_one(lexer, exponent)) {
        accept_one(lexer, "+-");
        accept_run(lexer, DIGITS "_");
    }
}

/* Takes all that belongs to the number; the parser finds out whether it is one. */
static struct token lex_number(struct lexer *lexer, size_t start)
{
    accept_number(lexer);
    if (has_one_of(lexer->source, lexer->offset, "+-"))
        accept_number(lexer);
    accept_name(lexer);
    return token_from(lexer, start, TOKEN_NUMBER);
}

static struct token lex_quoted(struct lexer *lexer, size_t start)
{
    const char *text = lexer->source.ptr;
    char quote = text[start];
    bool raw = quote == '`';

    for (size_t i = start + 1; i < lexer->source.len && (raw || text[i] != '\n'); i++) {
        if (text[i] == quote) {
            lexer->offset = i + 1;
            return token_from(lexer, start, quote == '\'' ? TOKEN_CHARACTER : TOKEN_STRING);
        }
        i += !raw && text[i] == '\\';
    }
    return fault(start, "this quote is not closed");
}

static struct token lex_unspaced(struct lexer *lexer)
{
    size_t start = lexer->offset;
    struct str rest = rest_of(lexer);

    if (!rest.len)
        return fault(start, "unclosed action: }} is missing");
    if (has_one_of(rest, 0, "\"'`"))
        return lex_quoted(lexer, start);
    if (has_one_of(rest, 0, DIGITS "+-") || (rest.ptr[0] == '.' && has_one_of(rest, 1, DIGITS)))
        return lex_number(lexer, start);
    if (accept_one(lexer, "."))
        return lex_name(lexer, start, TOKEN_FIELD);
    if (accept_one(lexer, "$"))
        return lex_name(lexer, start, TOKEN_VARIABLE);
    if (accept_name(lexer))
        return lex_name(lexer, start, TOKEN_WORD);
    if (!accept_text(lexer, STR(":="))) {
        unicode_next(&rest);
        lexer->offset = lexer->source.len - rest.len;
    }
    return token_from(lexer, start, TOKEN_SYMBOL);
}

static struct token lex_in_action(struct lexer *lexer)
{
    size_t start = lexer->offset;

    do {
        size_t offset = lexer->offset;

        if (accept_close(lexer)) {
            lexer->in_action = false;
            return (struct token){ TOKEN_CLOSE, STR("}}"), offset, offset > start };
        }
    } while (accept_one(lexer, SPACES));

    struct token token = lex_unspaced(lexer);
    token.spaced = token.offset > start;
    return token;
}

static struct token lex_text(struct lexer *lexer)
{
    size_t start = lexer->offset;
    ptrdiff_t open = str_find(rest_of(lexer), STR("{{"));

    lexer->offset = open < 0 ? lexer->source.len : start + open;

    struct token token = token_from(lexer, start, TOKEN_TEXT);
    if (starts_with_trimming_open(rest_of(lexer))) {
        while (token.text.len && has_one_of(token.text, token.text.len - 1, SPACES))
            token.text.len--;
    }
    return token;
}

struct token lex_next(struct lexer *lexer)
{
    if (lexer->in_action)
        return lex_in_action(lexer);
    for (;;) {
        struct token text = lex_text(lexer);
        size_t start = lexer->offset;

        if (text.text.len)
            return text;
        if (start == lexer->source.len)
            return token_from(lexer, start, TOKEN_END_OF_TEXT);
        lexer->offset += starts_with_trimming_open(rest_of(lexer)) ? strlen("{{- ") : strlen("{{");
        if (!accept_text(lexer, STR("/*"))) {
            lexer->in_action = true;
            return (struct token){ TOKEN_OPEN, STR("{{"), start, false };
        }

        ptrdiff_t end = str_find(rest_of(lexer), STR("*/"));
        if (end < 0)
            return fault(start, "this comment is not closed");
        lexer->offset += end + strlen("*/");
        if (!accept_close(lexer))
            return fault(lexer->offset, "}} must follow a comment at once");
    }
}
