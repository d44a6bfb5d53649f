/* signature.h: a function's parameters, and the arguments that Go lets each of them take. */
#pragma once
#include "template/go/func.h"

#define MAX_PARAMS 8

enum param_kind {
    PARAM_ANY,
    PARAM_STRING,
    PARAM_BOOL,
    PARAM_INT,
    PARAM_INT64,
    PARAM_UINT32,
    PARAM_FLOAT,
    PARAM_DICT,
    PARAM_LIST,
    PARAM_CLASS,
};

struct param {
    enum param_kind kind;
    struct str type; /* as the signature spells it */
};

struct signature {
    struct param params[MAX_PARAMS];
    size_t count;
    bool variadic;
};

/* Borrows `text`, the signature of a struct tmpl_func. */
void signature_read(const char *text, struct signature *out);

int signature_check_count(const struct signature *signature, size_t count, struct err *err);

/* The parameter that takes the argument at `index`. */
static inline const struct param *signature_param(const struct signature *signature, size_t index)
{
    return &signature->params[MIN(index, signature->count - 1)];
}

/* A literal has no type yet, and becomes what the parameter wants: 1 may be a float64. */
int param_take_literal(const struct param *param, struct value *value, struct err *err);
/* Anything else must have the parameter's type already. */
int param_take(const struct param *param, struct value *value, struct err *err);
