#include "template/application/path.h"

#include <ctype.h>

static bool is_word(const char *key)
{
    for (const char *c = key; *c; c++) {
        if (!isalnum((unsigned char)*c) && *c != '_' && *c != '-')
            return false;
    }
    return *key != '\0';
}

void path_write(struct buf *out, const struct path *path)
{
    if (!path)
        return;
    if (!path->parent) {
        buf_add(out, str_of(path->key));
        return;
    }

    size_t start = out->len;
    path_write(out, path->parent);
    if (!path->key)
        buf_format(out, "[%zu]", path->index);
    else if (is_word(path->key))
        buf_format(out, "%s%s", out->len > start ? "." : "", path->key);
    else
        buf_format(out, "[\"%s\"]", path->key);
}

void path_prepend(struct err *err, const struct path *path)
{
    autobuf text = { 0 };

    path_write(&text, path);
    if (text.len > 0)
        err_prepend(err, "%s", buf_text(&text));
}

void path_warn_unknown(struct warnings *warnings, const struct path *path,
                       const struct field_type *object)
{
    autobuf text = { 0 };

    if (!warnings)
        return;
    path_write(&text, path);
    buf_add_text(&text, ": unknown field, dropped");

    const char *nearest = field_suggest(object, str_of(path->key));
    if (nearest)
        buf_format(&text, "; did you mean \"%s\"?", nearest);
    warnings_add(warnings, "%s", buf_text(&text));
}
