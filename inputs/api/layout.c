#include "inputs/api/layout.h"

#include "support/json_scan.h"

static const struct {
    const char *name;
    json_type type;
} pick_types[] = {
    [PICK_TEXT] = { "a string", JSON_STRING },
    [PICK_INTEGER] = { "an integer", JSON_INTEGER },
    [PICK_BOOLEAN] = { "a boolean", JSON_TRUE },
    [PICK_TEXTS] = { "a list", JSON_ARRAY },
};

static bool has_type(const json_t *value, enum pick_type type)
{
    return value && (json_is_false(value) ? JSON_TRUE : value->type) == pick_types[type].type;
}

static void keep_path(json_t *keep, const char *path)
{
    struct str rest = str_of(path);
    struct str key;

    while (str_split(&rest, '.', &key)) {
        autofree char *name = str_dup(key);
        if (rest.len > 0)
            keep = json_ensure_object(keep, name);
        else
            json_object_set_new(keep, name, json_true());
    }
}

/* The argument for json_parse_only(). */
static json_t *members_to_keep(const struct layout *layout)
{
    json_t *keep = json_object();
    json_t *of_item = layout->items ? json_ensure_object(keep, layout->items) : keep;

    for (const struct pick *pick = layout->picks; pick && pick->name; pick++)
        keep_path(of_item, pick->path);
    return keep;
}

/* Follows `*path` until it ends or meets a list, and leaves there what it did not follow. */
static const json_t *descend(const json_t *json, const char **path)
{
    while (**path && json_is_object(json)) {
        size_t length = strcspn(*path, ".");
        json = json_object_getn(json, *path, length);
        *path += length + ((*path)[length] == '.');
    }
    return json;
}

static int read_texts(const json_t *list, const char *path, json_t **out, struct err *err)
{
    json_auto_t *texts = json_array();

    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *rest = path;
        const json_t *text = descend(json_array_get(list, i), &rest);
        if (!json_is_string(text) || *rest)
            return err_set(err, "expected a string in each item");
        json_array_append_new(texts, json_share(text));
    }
    *out = json_incref(texts);
    return 0;
}

/* *out is NULL if an optional member is absent. */
static int read_pick(const struct pick *pick, const json_t *item, json_t **out, struct err *err)
{
    const char *rest = pick->path;
    const json_t *value = descend(item, &rest);

    *out = NULL;
    if (!value || json_is_null(value))
        return pick->need == PICK_OPTIONAL ? 0 : err_set(err, "missing");
    if (!has_type(value, pick->type) || (*rest && pick->type != PICK_TEXTS))
        return err_set(err, "expected %s", pick_types[pick->type].name);
    if (pick->type == PICK_TEXTS)
        return read_texts(value, rest, out, err);
    *out = json_share(value);
    return 0;
}

static int read_item(const struct layout *layout, const json_t *item, json_t **out, struct err *err)
{
    json_auto_t *flat = json_object();

    if (*layout->picks->path && !json_is_object(item))
        return err_set(err, "expected an object, got %s", json_type_name(item));
    for (const struct pick *pick = layout->picks; pick->name; pick++) {
        json_t *value = NULL;
        if (read_pick(pick, item, &value, err) < 0)
            return err_wrap(err, "%s", *pick->path ? pick->path : pick->name);
        if (value)
            json_object_set_new(flat, pick->name, value);
    }
    *out = json_incref(flat);
    return 0;
}

static int read_list(const struct layout *layout, const json_t *reply, json_t **out,
                     struct err *err)
{
    const json_t *list = layout->items ? json_at(reply, layout->items) : reply;
    json_auto_t *items = json_array();

    if (layout->items && !json_is_array(list))
        return err_set(err, "expected a list under \"%s\"", layout->items);
    if (!json_is_array(list))
        return err_set(err, "expected a list, got %s", json_type_name(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = NULL;
        if (read_item(layout, json_array_get(list, i), &item, err) < 0)
            return err_wrap(err, "item %zu", i);
        json_array_append_new(items, item);
    }
    *out = json_incref(items);
    return 0;
}

int layout_read(const struct layout *layout, struct str body, json_t **out, struct err *err)
{
    if (layout->form == LAYOUT_TEXT) {
        *out = json_from_str(body);
        return 0;
    }
    if (body.len == 0)
        return err_set(err, "it is empty");
    if (body.ptr[0] != '{' && body.ptr[0] != '[')
        return err_set(err, "expected a JSON object or list");
    if (layout->form == LAYOUT_JSON)
        return json_parse(body, out, err);

    json_auto_t *keep = members_to_keep(layout);
    json_auto_t *reply = NULL;
    if (json_parse_only(body, keep, &reply, err) < 0)
        return -1;
    if (layout->form == LAYOUT_EXISTS) {
        *out = json_true();
        return 0;
    }
    return layout->paging ? read_list(layout, reply, out, err) : read_item(layout, reply, out, err);
}
