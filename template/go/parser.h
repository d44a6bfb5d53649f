/* parser.h: what parse.c (blocks) and parse_pipeline.c (what is inside an action) share. */
#pragma once
#include "support/map.h"
#include "template/go/lex.h"
#include "template/go/syntax.h"

/* What a `define` or `block` starts afresh. */
struct scope {
    struct map variables; /* names to struct variable */
    struct {
        struct variable **items;
        size_t count, capacity;
    } declared; /* those in scope, oldest first */
    size_t loops;
};

struct parser {
    struct arena *arena;
    size_t arena_start;
    struct tmpl *tmpl;
    struct lexer lexer;
    struct token token; /* the next one */
    struct scope *scope;
    struct map definitions;
    size_t depth;
    struct err *err;
};

#define parser_fail(p, at, ...)                                                                    \
    (err_write((p)->err, __VA_ARGS__), err_locate((p)->err, (p)->tmpl->source, (at)))

void parser_advance(struct parser *p);
/* Takes the next token if it is this word or symbol. */
bool parser_accept(struct parser *p, const char *text);
/* Fails at the next token, saying what should have been there. */
int parser_refuse(struct parser *p, const char *expected);
/* Goes one level deeper; the caller undoes it with p->depth--. */
int parser_descend(struct parser *p);

/* Stops before the }} or ) that ends the pipeline. */
int parse_pipeline(struct parser *p, bool is_range, const struct pipeline **out);
/* Takes a quoted string. */
int parse_string(struct parser *p, struct str *out);
