#include "template/patch/scalars.h"

#define ABSENT (-1)

/* A new object from the JSON text of each item to its first position. */
static json_t *index_of(const json_t *list)
{
    json_t *index = json_object();

    for (size_t i = json_array_size(list); i-- > 0;) {
        autobuf key = { 0 };
        json_write(&key, json_array_get(list, i));
        json_object_set_new_nocheck(index, buf_text(&key), json_integer((json_int_t)i));
    }
    return index;
}

static json_int_t position(const json_t *index, const json_t *item)
{
    autobuf key = { 0 };

    json_write(&key, item);

    const json_t *found = json_object_get(index, buf_text(&key));
    return found ? json_integer_value(found) : ABSENT;
}

bool scalars_only(const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (json_is_object(json_array_get(json, i)) || json_is_array(json_array_get(json, i)))
            return false;
    }
    return json_is_array(json);
}

bool scalars_follow(const json_t *list, const json_t *order)
{
    size_t found = 0;

    for (size_t i = 0; i < json_array_size(order) && found < json_array_size(list); i++)
        found += json_same(json_array_get(list, found), json_array_get(order, i));
    return found == json_array_size(list);
}

json_t *scalars_without(const json_t *list, const json_t *unwanted)
{
    json_auto_t *index = index_of(unwanted);
    json_t *result = json_array();

    for (size_t i = 0; i < json_array_size(list); i++) {
        if (position(index, json_array_get(list, i)) == ABSENT)
            json_array_append(result, json_array_get(list, i));
    }
    return result;
}

json_t *scalars_union(const json_t *base, const json_t *patch)
{
    json_auto_t *both = json_array();
    json_auto_t *distinct = json_array();

    json_array_extend(both, (json_t *)base);
    json_array_extend(both, (json_t *)patch);

    json_auto_t *index = index_of(both);
    for (size_t i = 0; i < json_array_size(both); i++) {
        if (position(index, json_array_get(both, i)) == (json_int_t)i)
            json_array_append(distinct, json_array_get(both, i));
    }
    return scalars_reorder(distinct, patch, base);
}

/* The items of `list` that `order` names, in its order. */
static json_t *sorted_by(const json_t *list, const json_t *order)
{
    json_auto_t *index = index_of(order);
    autofree size_t *counts = xcalloc(json_array_size(order) + 1, sizeof *counts);
    json_t *result = json_array();

    for (size_t i = 0; i < json_array_size(list); i++) {
        json_int_t at = position(index, json_array_get(list, i));
        if (at != ABSENT)
            counts[at]++;
    }
    for (size_t i = 0; i < json_array_size(order); i++) {
        for (size_t n = 0; n < counts[i]; n++)
            json_array_append(result, json_array_get(order, i));
    }
    return result;
}

json_t *scalars_reorder(const json_t *list, const json_t *order, const json_t *base)
{
    json_auto_t *index = index_of(base);
    json_auto_t *named = sorted_by(list, order);
    json_auto_t *others = scalars_without(list, order);
    json_t *result = json_array();
    size_t next = 0;

    for (size_t i = 0; i < json_array_size(named); i++) {
        json_int_t limit = position(index, json_array_get(named, i));
        while (next < json_array_size(others) && limit != ABSENT &&
               position(index, json_array_get(others, next)) < limit)
            json_array_append(result, json_array_get(others, next++));
        json_array_append(result, json_array_get(named, i));
    }
    while (next < json_array_size(others))
        json_array_append(result, json_array_get(others, next++));
    return result;
}
