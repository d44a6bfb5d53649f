/* syntax.h: a parsed template. Each `offset` is a byte's place in the source, for errors.
 *
 *     {{ $x := printf "%s" .a.b | upper }}
 *                          ^^^^          a term: something to start from, and fields to follow
 *              ^^^^^^^^^^^^^^^^          a command: a term, and more as its arguments
 *        ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^  a pipeline
 */
#pragma once
#include "template/go/signature.h"

struct field {
    struct str name;
    size_t offset;
    const struct field *next;
};

/* Within one template, equal names are the same struct. */
struct variable {
    struct str name;
    bool in_scope; /* for the parser */
};

enum term_kind { TERM_LITERAL, TERM_NIL, TERM_DOT, TERM_VARIABLE, TERM_FUNCTION, TERM_PIPELINE };

struct term {
    enum term_kind kind;
    size_t offset;
    union {
        struct value literal;
        const struct variable *variable;
        const struct pipeline *pipeline;
        struct {
            const struct tmpl_func *func;
            const struct signature *signature;
            struct str name;
        };
    };
    const struct field *fields;
    const struct term *next; /* in its command */
};

struct command {
    const struct term *terms;
    const struct command *next;
};

struct pipeline {
    const struct command *commands;
    const struct variable *variables[2];
    size_t variable_count;
    bool assigns; /* = and not := */
};

/* What `define` and `block` make. */
struct definition {
    struct str name;
    bool defined; /* else it is only called */
    const struct node *body;
    const struct definition *next;
};

enum node_kind {
    NODE_TEXT,
    NODE_ACTION,
    NODE_IF,
    NODE_WITH,
    NODE_RANGE,
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_TEMPLATE,
};

struct node {
    enum node_kind kind;
    size_t offset;
    const struct pipeline *pipeline; /* a NODE_TEMPLATE may have none */
    union {
        struct str text;
        const struct definition *definition;
        struct {
            const struct node *body;
            const struct node *alternative; /* "else if" or "else with" */
            const struct node *otherwise;   /* "else" */
        };
    };
    const struct node *next;
};

struct tmpl {
    struct str source;
    tmpl_lookup_fn *lookup;
    const struct node *body;
    const struct definition *definitions;
    unsigned traits;
};
