#include "template/flatten.h"

struct flattening {
    struct arena *arena;
    struct value flat;
    struct buf key;
};

static struct value printed(struct arena *arena, struct value leaf)
{
    autobuf text = { 0 };

    if (leaf.kind == VALUE_STRING)
        return value_string(leaf.string);
    value_print(&text, leaf);
    return value_string_copy(arena, buf_str(&text));
}

static void put_leaves(struct flattening *f, struct value value)
{
    size_t len = f->key.len;

    if (value.kind == VALUE_MAP) {
        for (size_t i = 0; value.map && i < value.map->count; i++) {
            buf_add_char(&f->key, '.');
            buf_add(&f->key, value.map->entries[i].key);
            put_leaves(f, value.map->entries[i].value);
            buf_truncate(&f->key, len);
        }
    } else if (value.kind == VALUE_LIST && value.type == TYPE_PLAIN) {
        for (size_t i = 0; i < value.list.count; i++) {
            buf_format(&f->key, ".%zu", i);
            put_leaves(f, value.list.items[i]);
            buf_truncate(&f->key, len);
        }
    } else if (len > 0) {
        struct str key = arena_copy(f->arena, str_slice(buf_str(&f->key), 1, len));
        value_put(f->arena, f->flat, key, printed(f->arena, value));
    }
}

void flatten_into(struct arena *arena, struct value flat, struct value row)
{
    struct flattening flattening = { .arena = arena, .flat = flat };

    put_leaves(&flattening, row);
    buf_free(&flattening.key);
}

struct value flatten(struct arena *arena, struct value row)
{
    struct value flat = value_map(arena, TYPE_PLAIN, 0);

    flatten_into(arena, flat, row);
    return flat;
}

static bool look_up(struct str key, struct str *text, void *flat)
{
    struct value value = value_get(*(struct value *)flat, key);

    if (value.kind != VALUE_STRING)
        return false;
    *text = value.string;
    return true;
}

bool flat_row_matches(struct value flat, const struct selector *selector)
{
    return selector_matches(selector, look_up, &flat);
}
