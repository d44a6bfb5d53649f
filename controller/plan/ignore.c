#include "controller/plan/ignore.h"

#include "controller/plan/jq.h"

/* A path is a JSON array of keys and indexes that leads to a value which exists. */

/* The index that a step of a JSON pointer or jq path means in `list`, or -1. */
static json_int_t index_in(const json_t *list, const json_t *step)
{
    json_int_t size = (json_int_t)json_array_size(list);
    int64_t index = json_integer_value(step);

    if (!json_is_integer(step) && !str_to_int(json_str(step), &index))
        return -1;
    if (index < 0)
        index += size;
    return index >= 0 && index < size ? index : -1;
}

static json_int_t slice_bound(const json_t *bound, json_int_t otherwise, json_int_t size)
{
    json_int_t index = json_is_integer(bound) ? json_integer_value(bound) : otherwise;

    return index < 0 ? MAX(index + size, 0) : MIN(index, size);
}

/* Adds `steps` to `paths` if it leads anywhere in `node`. A final jq slice gives a path an item. */
static void add_path(json_t *paths, const json_t *node, const json_t *steps)
{
    json_auto_t *path = json_array();

    for (size_t i = 0; node && i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);

        if (json_is_array(node) && json_is_object(step) && i + 1 == json_array_size(steps)) {
            json_int_t size = (json_int_t)json_array_size(node);
            json_int_t end = slice_bound(json_at(step, "end"), size, size);

            for (json_int_t at = slice_bound(json_at(step, "start"), 0, size); at < end; at++) {
                json_t *item = json_copy(path);

                json_array_append_new(item, json_integer(at));
                json_array_append_new(paths, item);
            }
            return;
        }
        if (json_is_array(node)) {
            json_int_t index = index_in(node, step);

            json_array_append_new(path, json_integer(index));
            node = json_array_get(node, (size_t)index);
        } else {
            json_array_append(path, step);
            node = json_is_string(step) ? json_object_get(node, json_text(step)) : NULL;
        }
    }
    if (node && json_array_size(path))
        json_array_append(paths, path);
}

static json_t *pointer_steps(struct str pointer)
{
    json_t *steps = json_array();
    autobuf token = { 0 };

    while (str_has_prefix(pointer, STR("/"))) {
        json_pointer_next(&pointer, &token);
        json_array_append_new(steps, json_from_str(buf_str(&token)));
    }
    return steps;
}

static int find_paths(const json_t *rule, const json_t *application, json_t *paths, struct err *err)
{
    const json_t *pointers = json_at(rule, "jsonPointers");
    const json_t *expressions = json_at(rule, "jqPathExpressions");

    for (size_t i = 0; i < json_array_size(pointers); i++) {
        json_auto_t *steps = pointer_steps(json_str(json_array_get(pointers, i)));

        add_path(paths, application, steps);
    }
    for (size_t i = 0; i < json_array_size(expressions); i++) {
        json_auto_t *found = NULL;

        if (jq_find_paths(json_str(json_array_get(expressions, i)), application, &found, err) < 0)
            return err_wrap(err, "jqPathExpressions[%zu]", i);
        for (size_t j = 0; j < json_array_size(found); j++)
            add_path(paths, application, json_array_get(found, j));
    }
    return 0;
}

/* The ignored places of one Application as a tree: true is ignored, and an object leads on by key,
 * or by index in decimal. */
static void mark(json_t *marks, const json_t *path)
{
    for (size_t i = 0; json_is_object(marks); i++) {
        const json_t *step = json_array_get(path, i);
        autofree char *key = json_is_string(step)
                                 ? xstrdup(json_text(step))
                                 : xformat("%" JSON_INTEGER_FORMAT, json_integer_value(step));

        if (i + 1 == json_array_size(path))
            json_object_set_new_nocheck(marks, key, json_true());
        else if (!json_object_get(marks, key))
            json_object_set_new_nocheck(marks, key, json_object());
        marks = json_object_get(marks, key);
    }
}

static const json_t *mark_of_item(const json_t *marks, size_t index)
{
    autofree char *key = xformat("%zu", index);

    return json_object_get(marks, key);
}

static int find_marks(const json_t *rules, const char *name, const json_t *application,
                      json_t *marks, struct err *err)
{
    json_auto_t *paths = json_array();

    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        const char *only = json_text_at(rule, "name");

        if ((!*only || strcmp(only, name) == 0) && find_paths(rule, application, paths, err) < 0)
            return err_wrap(err, "ignoreApplicationDifferences[%zu]", i);
    }
    for (size_t i = 0; i < json_array_size(paths); i++)
        mark(marks, json_array_get(paths, i));
    return 0;
}

static void strip(json_t *node, const json_t *marks)
{
    const char *key;
    json_t *inner;

    for (size_t i = json_array_size(node); marks && i-- > 0;) {
        if (json_is_true(mark_of_item(marks, i)))
            json_array_remove(node, i);
        else
            strip(json_array_get(node, i), mark_of_item(marks, i));
    }
    if (!json_is_object(node))
        return;
    json_members(marks, key, inner) {
        if (json_is_true(inner))
            json_object_del(node, key);
        else
            strip(json_object_get(node, key), inner);
    }
}

/* Whether two list items are one source or one parameter, going by the fields not ignored. */
static bool is_same_item(const json_t *live, const json_t *marks, const json_t *desired)
{
    static const char *const identity[] = { "name", "ref", "repoURL", "chart", "path" };

    for (size_t i = 0; i < COUNT(identity); i++)
        if (!json_at(marks, identity[i]) &&
            !json_same(json_at(live, identity[i]), json_at(desired, identity[i])))
            return false;
    return true;
}

/* The item of `desired` that live item `index` has become, or NULL if it was removed. `at` is
 * where it would stand had nothing moved. */
static json_t *counterpart(const json_t *live, size_t index, const json_t *marks,
                           const json_t *desired, size_t at)
{
    const json_t *item = json_array_get(live, index);
    json_t *in_place = json_array_get(desired, at);

    if (in_place && is_same_item(item, mark_of_item(marks, index), in_place))
        return in_place;
    for (size_t i = 0; i < json_array_size(desired); i++)
        if (is_same_item(item, mark_of_item(marks, index), json_array_get(desired, i)))
            return json_array_get(desired, i);
    /* What stands in its place is an edit of it, unless that is another live item. */
    for (size_t i = 0; in_place && i < json_array_size(live); i++)
        if (is_same_item(json_array_get(live, i), mark_of_item(marks, i), in_place))
            return NULL;
    return in_place;
}

static void graft(json_t *desired, const json_t *live, const json_t *marks);

static void graft_items(json_t *desired, const json_t *live, const json_t *marks)
{
    for (size_t i = 0, at = 0; i < json_array_size(live); i++) {
        const json_t *inner = mark_of_item(marks, i);

        if (json_is_object(inner))
            graft(counterpart(live, i, marks, desired, at), json_array_get(live, i), inner);
        at += !json_is_true(inner);
    }
    for (size_t i = 0; i < json_array_size(live); i++)
        if (json_is_true(mark_of_item(marks, i)))
            json_array_insert_new(desired, MIN(i, json_array_size(desired)),
                                  json_deep_copy(json_array_get(live, i)));
}

/* Copies the marked values of `live`, and makes the parents that they need. */
static void graft(json_t *desired, const json_t *live, const json_t *marks)
{
    const char *key;
    json_t *inner;

    if (json_is_array(desired) && json_is_array(live))
        graft_items(desired, live, marks);
    if (!json_is_object(desired) || !json_is_object(live))
        return;
    json_members(marks, key, inner) {
        const json_t *value = json_object_get(live, key);

        if (json_is_true(inner)) {
            json_object_set_new_nocheck(desired, key, json_deep_copy(value));
            continue;
        }
        if (!json_object_get(desired, key))
            json_object_set_new_nocheck(desired, key,
                                        json_is_array(value) ? json_array() : json_object());
        graft(json_object_get(desired, key), value, inner);
    }
}

/* Removes the containers that only an ignored value gave a reason to exist. An empty `automated`
 * has a meaning of its own. */
static void drop_emptied(json_t *desired, const json_t *live, const json_t *marks)
{
    const char *key;
    json_t *inner;

    json_members(marks, key, inner) {
        json_t *child = json_object_get(desired, key);

        if (!child || !json_is_object(inner))
            continue;
        drop_emptied(child, json_object_get(live, key), inner);
        if (!json_object_get(live, key) && json_object_size(child) + json_array_size(child) == 0 &&
            strcmp(key, "automated") != 0)
            json_object_del(desired, key);
    }
}

int ignore_differences(const json_t *rules, const char *name, const json_t *live, json_t *desired,
                       struct err *err)
{
    json_auto_t *live_marks = json_object();
    json_auto_t *desired_marks = json_object();
    /* The copy shares nothing with `live`, which must stay as it is. */
    json_auto_t *result = json_deep_copy(desired);

    if (find_marks(rules, name, live, live_marks, err) < 0 ||
        find_marks(rules, name, desired, desired_marks, err) < 0)
        return -1;
    strip(result, desired_marks);
    graft(result, live, live_marks);
    drop_emptied(result, live, desired_marks);
    json_object_clear(desired);
    json_object_update(desired, result);
    return 0;
}
