#include "template/text.h"

#include "support/bounds.h"
#include "support/utf8.h"
#include "template/funcs/funcs.h"
#include "template/legacy.h"
#include "template/variables.h"

/* A constant has neither `go` nor `legacy`. */
struct text {
    const struct tmpl *go;
    const struct legacy *legacy;
    struct str constant;
    bool seals;
    bool unseals;
};

static const struct {
    const char *name;
    enum missing_key missing_key;
} options[] = {
    { "missingkey=default", MISSING_KEY_INVALID },
    { "missingkey=invalid", MISSING_KEY_INVALID },
    { "missingkey=zero", MISSING_KEY_ZERO },
    { "missingkey=error", MISSING_KEY_ERROR },
};

static int read_option(struct dialect *dialect, const json_t *option, struct err *err)
{
    for (size_t i = 0; i < COUNT(options); i++) {
        if (str_is(json_str(option), options[i].name)) {
            dialect->missing_key = options[i].missing_key;
            return 0;
        }
    }
    return err_set(err,
                   "unknown option \"%s\"; expected missingkey=default, invalid, zero or error",
                   json_text(option));
}

int dialect_read(struct dialect *dialect, const json_t *spec, struct err *err)
{
    const json_t *go = json_at(spec, "goTemplate");
    const json_t *list = json_at(spec, "goTemplateOptions");

    if (go && !json_is_null(go) && !json_is_boolean(go))
        return err_set(err, "goTemplate: expected a boolean, not %s", json_type_name(go));
    if (list && !json_is_null(list) && !json_is_array(list))
        return err_set(err, "goTemplateOptions: expected a list, not %s", json_type_name(list));
    dialect->go = json_is_true(go);
    dialect->missing_key = MISSING_KEY_INVALID;
    for (size_t i = 0; dialect->go && i < json_array_size(list); i++) {
        if (read_option(dialect, json_array_get(list, i), err) < 0)
            return err_wrap(err, "goTemplateOptions[%zu]", i);
    }
    return 0;
}

struct tmpl_run dialect_run(const struct dialect *dialect, struct arena *arena)
{
    return (struct tmpl_run){
        .arena = arena,
        .missing_key = dialect->missing_key,
        .variables = dialect->variables,
        .cancelled = dialect->cancelled,
        .set_steps = dialect->set_steps,
    };
}

static int parse(struct arena *arena, bool go, struct str source, struct text *text,
                 struct err *err)
{
    if (str_find(source, STR("{{")) < 0)
        return 0;
    if (go)
        return tmpl_parse(arena, source, funcs_lookup, &text->go, err);
    return legacy_parse(arena, arena_copy(arena, source), &text->legacy, err);
}

int text_compile(struct arena *arena, const struct dialect *dialect, struct str source,
                 const struct text **out, struct err *err)
{
    struct text *text = arena_alloc(arena, sizeof *text);
    autobuf expanded = { 0 };

    if (dialect->expands_variables) {
        if (variables_expand(&expanded, source, dialect, err) < 0)
            return -1;
        source = buf_str(&expanded);
        text->unseals = variables_are_sealed_in(source);
    }
    text->seals = dialect->seals;
    if (parse(arena, dialect->go, source, text, err) < 0)
        return -1;
    if (!text->go && !text->legacy) {
        variables_unseal(&expanded, 0);
        text->constant = arena_copy(arena, text->unseals ? buf_str(&expanded) : source);
    }
    *out = text;
    return 0;
}

int text_check_compiled(const struct arena *arena, struct err *err)
{
    if (arena->used > MAX_COMPILED_BYTES)
        return err_set(
            err,
            "compiled for each generator, the set's templates and patches take more than %zu MiB",
            MAX_COMPILED_BYTES >> 20);
    return 0;
}

unsigned text_traits(const struct text *text)
{
    return text->go ? tmpl_traits(text->go) : 0;
}

bool text_is_constant(const struct text *text, struct str *out)
{
    if (text->go || text->legacy)
        return false;
    *out = text->constant;
    return true;
}

static int execute(const struct text *text, struct tmpl_run *run, struct value row, struct buf *out,
                   struct err *err)
{
    autobuf unsealed = { 0 };

    if (!text->seals)
        return tmpl_execute(text->go, run, row, out, err);
    if (tmpl_execute(text->go, run, row, &unsealed, err) < 0)
        return -1;
    variables_seal(out, buf_str(&unsealed));
    return 0;
}

/* tmpl_execute() counts its own output, against a lower limit. */
static int substitute(const struct text *text, struct tmpl_run *run, struct value row,
                      struct buf *out, struct err *err)
{
    size_t start = out->len;

    if (legacy_render(text->legacy, row, text->seals, out, err) < 0)
        return -1;
    run->spent.output += out->len - start;
    if (run->spent.output > MAX_BODY_BYTES)
        return err_set(err, "the output is over %zu MiB in all", MAX_BODY_BYTES >> 20);
    return 0;
}

int text_render(const struct text *text, struct tmpl_run *run, struct value row, struct buf *out,
                struct err *err)
{
    size_t start = out->len;

    if (!text->go && !text->legacy) {
        buf_add(out, text->constant);
        return 0;
    }
    if ((text->go ? execute : substitute)(text, run, row, out, err) < 0)
        return -1;
    if (text->unseals)
        variables_unseal(out, start);
    return 0;
}

int text_locate(struct err *err, struct str source, size_t offset)
{
    size_t line = 1;
    size_t column = 1;

    for (size_t at = 0; at < offset; column++) {
        int32_t code_point;
        at += utf8_decode(str_slice(source, at, source.len), &code_point);
        if (code_point == '\n') {
            line++;
            column = 0;
        }
    }
    return err_wrap(err, "line %zu, column %zu", line, column);
}
