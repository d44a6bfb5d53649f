/* The input is a Go template with all functions. It renders, or fails with a place; and unless it
 * is marked as one that changes its data, it leaves the row as it was. */
#include "template/funcs/funcs.h"
#include "tests/fuzz/fuzz.h"

/* The search goes faster when most of each limit is spent already. */
#define STEPS_LEFT 50000
#define BYTES_LEFT (256 << 10)

static struct value make_row(struct arena *arena)
{
    json_auto_t *json = json_pack("{s:s, s:f, s:n, s:[s,i,n], s:{s:{s:b}}}", "s", "wéb App", "f",
                                  1.5, "n", "l", "a", 1, "m", "a", "b", 1);
    struct value row = value_from_json(arena, json);
    struct value strings = value_list(arena, TYPE_STRINGS, 2);
    struct value labels = value_map(arena, TYPE_STRINGS, 1);

    strings.list.items[0] = value_string(STR("b"));
    strings.list.items[1] = value_string(STR("a"));
    value_put(arena, labels, STR("a"), value_string(STR("x")));
    value_put(arena, row, STR("strings"), strings);
    value_put(arena, row, STR("labels"), labels);
    value_put(arena, row, STR("raw"), value_raw_json(arena, json_at(json, "m")));
    return row;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    autoarena arena = { 0 };
    autobuf out = { 0 };
    json_auto_t *variables = json_pack("{s:s}", "STAGE", "prod");
    struct value row = make_row(&arena);
    struct tmpl_run run = {
        .arena = &arena,
        .missing_key = size % 3,
        .variables = variables,
        .spent = { TMPL_MAX_STEPS - STEPS_LEFT, TMPL_MAX_MEMORY - BYTES_LEFT,
                   TMPL_MAX_OUTPUT - BYTES_LEFT },
    };
    const struct tmpl *tmpl = NULL;
    struct err err;

    if (tmpl_parse(&arena, (struct str){ (const char *)data, size }, funcs_lookup, &tmpl, &err) ||
        tmpl_execute(tmpl, &run, row, &out, &err)) {
        if (!str_has_prefix(str_of(err.text), STR("line ")))
            abort();
    }
    if (tmpl && !(tmpl_traits(tmpl) & TMPL_MUTATES) && !value_deep_equal(row, make_row(&arena)))
        abort();
    return 0;
}
