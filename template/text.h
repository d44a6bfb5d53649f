/* text.h: one templated string, in either of a set's two modes. */
#pragma once
#include "support/warnings.h"
#include "template/go/tmpl.h"

/* How one set's templates are read. */
struct dialect {
    bool go; /* goTemplate; else legacy tags */
    enum missing_key missing_key;
    const json_t *variables;   /* names to strings; may be NULL */
    bool expands_variables;    /* $NAME is replaced outside {{ }} */
    bool seals;                /* what templates insert is sealed; see variables.h */
    const bool *cancelled;     /* as in struct tmpl_run */
    uint64_t *set_steps;       /* likewise */
    struct warnings *warnings; /* may be NULL */
};

/* Sets `go` and `missing_key` from an ApplicationSet's spec. */
int dialect_read(struct dialect *dialect, const json_t *spec, struct err *err);

/* What rendering needs, with `arena` for all that it makes. */
struct tmpl_run dialect_run(const struct dialect *dialect, struct arena *arena);

struct text;

/* *out lives in `arena`, and copies what it needs. */
int text_compile(struct arena *arena, const struct dialect *dialect, struct str source,
                 const struct text **out, struct err *err);

#define MAX_COMPILED_BYTES ((size_t)256 << 20)
/* Fails if `arena` is past that. Each compilation is bounded, but a set can ask for very many. */
int text_check_compiled(const struct arena *arena, struct err *err);

/* A union of enum tmpl_trait. */
unsigned text_traits(const struct text *text);
/* Whether the text holds no tag, so that every row gives *out. */
bool text_is_constant(const struct text *text, struct str *out);

/* Appends the output. */
int text_render(const struct text *text, struct tmpl_run *run, struct value row, struct buf *out,
                struct err *err);

/* Prepends the line and column of `offset` in `source` to the error, and gives -1. */
int text_locate(struct err *err, struct str source, size_t offset);
