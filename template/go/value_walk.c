/* value_walk.c: copies, compares and measures values at every depth. */
#include "support/bounds.h"
#include "template/go/value.h"

#define FLOAT_STEPS 10

static struct value copy_list(struct arena *arena, struct value list)
{
    struct value copy = value_list(arena, list.type, list.list.count);

    for (size_t i = 0; i < list.list.count; i++)
        copy.list.items[i] = value_deep_copy(arena, list.list.items[i]);
    return copy;
}

static struct value copy_map(struct arena *arena, struct value map)
{
    struct value copy = value_map(arena, map.type, map.map->count);

    for (size_t i = 0; i < map.map->count; i++) {
        copy.map->entries[i].key = map.map->entries[i].key;
        copy.map->entries[i].value = value_deep_copy(arena, map.map->entries[i].value);
    }
    copy.map->count = map.map->count;
    copy.map->origin = map.map->origin;
    return copy;
}

struct value value_deep_copy(struct arena *arena, struct value value)
{
    if (value_is_nil(value))
        return value;
    if (value.kind == VALUE_LIST)
        return copy_list(arena, value);
    return value.kind == VALUE_MAP ? copy_map(arena, value) : value;
}

static bool lists_equal(struct value a, struct value b)
{
    if (a.list.count != b.list.count)
        return false;
    for (size_t i = 0; a.list.items != b.list.items && i < a.list.count; i++) {
        if (!value_deep_equal(a.list.items[i], b.list.items[i]))
            return false;
    }
    return true;
}

static bool maps_equal(const struct value_map *a, const struct value_map *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; a != b && i < a->count; i++) {
        if (!str_equal(a->entries[i].key, b->entries[i].key) ||
            !value_deep_equal(a->entries[i].value, b->entries[i].value))
            return false;
    }
    return true;
}

static bool objects_equal(struct value a, struct value b)
{
    autobuf first = { 0 };
    autobuf second = { 0 };

    value_write_identity(&first, a);
    value_write_identity(&second, b);
    return str_equal(buf_str(&first), buf_str(&second));
}

bool value_deep_equal(struct value a, struct value b)
{
    if (a.kind != b.kind || a.type != b.type || value_is_nil(a) != value_is_nil(b))
        return false;
    switch (a.kind) {
    case VALUE_BOOL:
        return a.boolean == b.boolean;
    case VALUE_INT:
        return a.integer == b.integer && a.integer_class == b.integer_class;
    case VALUE_FLOAT:
        return a.real == b.real;
    case VALUE_COMPLEX:
        return a.real == b.real && a.imaginary == b.imaginary;
    case VALUE_STRING:
        return str_equal(a.string, b.string);
    case VALUE_LIST:
        return lists_equal(a, b);
    case VALUE_MAP:
        return maps_equal(a.map, b.map);
    case VALUE_OBJECT:
        return objects_equal(a, b);
    default:
        return true;
    }
}

/* Most take one byte, which halves what a fingerprint has to hash. */
static void write_number(struct buf *out, uint64_t number)
{
    buf_add_char(out, (char)MIN(number, UINT8_MAX));
    if (number >= UINT8_MAX)
        buf_add(out, (struct str){ (const char *)&number, sizeof(number) });
}

static void write_sized(struct buf *out, struct str s)
{
    write_number(out, s.len);
    buf_add(out, s);
}

/* For the kinds that are too rare to be worth a faster form. */
static void write_printed(struct buf *out, struct value value)
{
    const struct value_class *class = value_class_of(value);
    autobuf text = { 0 };

    value_print(&text, value);
    if (class && class->original)
        buf_add(&text, class->original(value));
    write_sized(out, str_of(value_type_name(value)));
    write_sized(out, buf_str(&text));
}

void value_write_identity(struct buf *out, struct value value)
{
    const char tag[] = { (char)value.kind, (char)value.type, (char)value_is_nil(value) };

    buf_add(out, (struct str){ tag, sizeof(tag) });
    switch (value.kind) {
    case VALUE_STRING:
        write_sized(out, value.string);
        break;
    case VALUE_LIST:
        write_number(out, value.list.count);
        for (size_t i = 0; i < value.list.count; i++)
            value_write_identity(out, value.list.items[i]);
        break;
    case VALUE_MAP:
        write_number(out, value.map->count);
        for (size_t i = 0; i < value.map->count; i++) {
            write_sized(out, value.map->entries[i].key);
            value_write_identity(out, value.map->entries[i].value);
        }
        break;
    case VALUE_FLOAT:
        buf_add(out, (struct str){ (const char *)&value.real, sizeof(value.real) });
        write_sized(out, str_of(value.spelling));
        break;
    default:
        write_printed(out, value);
    }
}

static bool measure_object(struct value value, size_t depth, size_t limit, struct value_size *size);

static bool measure(struct value value, size_t depth, size_t limit, struct value_size *size)
{
    bool fits = true;

    size->steps += value.kind == VALUE_FLOAT || value.kind == VALUE_COMPLEX ? FLOAT_STEPS : 1;
    size->bytes += sizeof(value) + 2 * depth; /* with its indentation, should it be printed */
    size->too_deep = depth > MAX_NESTING;
    if (value.kind == VALUE_STRING)
        size->bytes += value.string.len;
    if (value.kind == VALUE_FLOAT)
        size->bytes += str_of(value.spelling).len;
    if (size->too_deep || size->bytes > limit)
        return false;

    for (size_t i = 0; fits && value.kind == VALUE_LIST && i < value.list.count; i++)
        fits = measure(value.list.items[i], depth + 1, limit, size);
    for (size_t i = 0; fits && value.kind == VALUE_MAP && i < value.map->count; i++) {
        size->bytes += value.map->entries[i].key.len;
        fits = measure(value.map->entries[i].value, depth + 1, limit, size);
    }
    return value.kind == VALUE_OBJECT ? measure_object(value, depth, limit, size) : fits;
}

static bool measure_object(struct value value, size_t depth, size_t limit, struct value_size *size)
{
    const char *const *names = value.object.class->fields;
    const struct value *fields = value.object.data;

    if (!names) {
        autobuf text = { 0 };

        write_printed(&text, value);
        size->bytes += text.len;
        size->steps += text.len;
    }
    for (size_t i = 0; names && names[i]; i++) {
        if (!measure(fields[i], depth + 1, limit, size))
            return false;
    }
    return size->bytes <= limit;
}

bool value_measure(struct value value, size_t limit, struct value_size *size)
{
    return measure(value, 0, limit, size);
}
