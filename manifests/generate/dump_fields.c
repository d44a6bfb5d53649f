/* dump_fields.c: prints the ApplicationSet's field tables as JSON, for generate.py.
 *
 * The output is a list of tables, the set's own first. An object type refers to its table by
 * index, since tables are shared and recursive. */
#include <stdio.h>

#include "generators/fields.h"

struct tables {
    const struct field **items;
    size_t count;
    size_t capacity;
};

static size_t index_of(struct tables *tables, const struct field *table)
{
    for (size_t i = 0; i < tables->count; i++) {
        if (tables->items[i] == table)
            return i;
    }
    VECTOR_PUSH(tables, table);
    return tables->count - 1;
}

static json_t *describe_type(struct tables *tables, const struct field_type *type)
{
    static const char *const kinds[] = {
        [FIELD_STRING] = "string",   [FIELD_BOOLEAN] = "boolean",
        [FIELD_INTEGER] = "integer", [FIELD_INT_OR_STRING] = "int-or-string",
        [FIELD_RAW] = "raw",         [FIELD_OBJECT] = "object",
        [FIELD_MAP] = "map",         [FIELD_LIST] = "list",
    };
    json_t *json = json_pack("{s:s}", "kind", kinds[type->kind]);

    if (type->fields)
        json_object_set_new(json, "table", json_integer(index_of(tables, type->fields)));
    if (type->item)
        json_object_set_new(json, "item", describe_type(tables, type->item));
    return json;
}

static json_t *describe_table(struct tables *tables, const struct field *table)
{
    json_t *rows = json_array();

    for (const struct field *field = table; field->name; field++) {
        json_array_append_new(rows, json_pack("{s:s, s:o, s:b, s:s}", "name", field->name, "type",
                                              describe_type(tables, field->type), "required",
                                              (field->flags & FIELD_REQUIRED) != 0, "description",
                                              field->description));
    }
    return rows;
}

int main(void)
{
    json_auto_t *described = json_array();
    struct tables tables = { 0 };

    index_of(&tables, applicationset_type.fields);
    for (size_t i = 0; i < tables.count; i++)
        json_array_append_new(described, describe_table(&tables, tables.items[i]));
    free(tables.items);
    return json_dumpf(described, stdout, JSON_COMPACT) < 0;
}
