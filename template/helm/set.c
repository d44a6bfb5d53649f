#include "template/helm/set.h"

#include <ctype.h>

#define MAX_STEPS 30 /* Helm's own limit */
#define MAX_INDEX 1000

/* Moves text from `*rest` to `out`, undoing backslashes, up to and including the first of `stops`.
 * Returns that character, or NUL at the end. */
static char take_until(struct str *rest, const char *stops, struct buf *out)
{
    char stop = '\0';
    size_t at = 0;

    buf_truncate(out, 0);
    while (at < rest->len && !stop) {
        char c = rest->ptr[at++];
        if (c != '\0' && strchr(stops, c))
            stop = c;
        else if (c != '\\')
            buf_add_char(out, c);
        else if (at < rest->len)
            buf_add_char(out, rest->ptr[at++]);
    }
    *rest = str_slice(*rest, at, rest->len);
    return stop;
}

/* Reads "0]" and what follows it up to the next stop, which it returns in *stop. */
static int read_index(struct str *rest, json_t *steps, char *stop, struct err *err)
{
    autobuf text = { 0 };
    int64_t index;

    if (!take_until(rest, "]", &text) || !str_to_int(buf_str(&text), &index) || index < 0)
        return err_set(err, "Helm cannot read its name");
    if (index > MAX_INDEX)
        return err_set(err, "its index is over %d", MAX_INDEX);
    json_array_append_new(steps, json_integer(index));
    *stop = take_until(rest, "[.=", &text);
    return text.len == 0 ? 0 : err_set(err, "Helm cannot read its name");
}

int helm_set_read_name(struct str name, json_t **out, struct err *err)
{
    json_auto_t *steps = json_array();
    autobuf assignment = { 0 };
    autobuf key = { 0 };
    char stop = '.';

    buf_add(&assignment, name);
    buf_add_char(&assignment, '=');

    struct str rest = buf_str(&assignment);
    while ((stop == '.' || stop == '[') && json_array_size(steps) < MAX_STEPS) {
        if (stop == '[') {
            if (read_index(&rest, steps, &stop, err) < 0)
                return -1;
            continue;
        }
        stop = take_until(&rest, "[.=,", &key);
        if (key.len == 0 || strlen(buf_text(&key)) != key.len)
            return err_set(err, "Helm cannot read its name");
        json_array_append_new(steps, json_from_str(buf_str(&key)));
    }
    if (stop == '.' || stop == '[')
        return err_set(err, "its name has more than %d steps", MAX_STEPS);
    if (stop != '=' || rest.len > 0)
        return err_set(err, "Helm cannot read its name");
    *out = STEAL(steps);
    return 0;
}

/* Argo CD expands variables as a shell would, and $$ to $. */
static int undo_dollars(struct str text, struct buf *out, struct err *err)
{
    for (size_t at = 0; at < text.len; at++) {
        buf_add_char(out, text.ptr[at]);
        if (text.ptr[at] != '$' || at + 1 == text.len)
            continue;

        char next = text.ptr[at + 1];
        if (next == '$')
            at++;
        else if (isalnum((unsigned char)next) || strchr("_{*#@!?-", next))
            return err_set(
                err, "its value holds a build variable, which Argo CD expands only in parameters");
    }
    return 0;
}

/* Argo CD escapes each comma that follows no backslash, but in a {list}. */
static void escape_commas(struct str text, struct buf *out)
{
    bool is_list = str_has_prefix(text, STR("{")) && str_has_suffix(text, STR("}"));

    for (size_t at = 0; at < text.len; at++) {
        if (!is_list && text.ptr[at] == ',' && (at == 0 || text.ptr[at - 1] != '\\'))
            buf_add_char(out, '\\');
        buf_add_char(out, text.ptr[at]);
    }
}

static json_t *typed(struct str text, bool force_string)
{
    int64_t integer;

    if (force_string || text.len == 0)
        return json_from_str(text);
    if (str_equal_fold(text, STR("true")))
        return json_true();
    if (str_equal_fold(text, STR("false")))
        return json_false();
    if (str_equal_fold(text, STR("null")))
        return json_null();
    if ((text.ptr[0] != '0' || text.len == 1) && str_to_int(text, &integer))
        return json_integer(integer);
    return json_from_str(text);
}

int helm_set_read_value(struct str text, bool force_string, json_t **out, struct err *err)
{
    autobuf expanded = { 0 };
    autobuf escaped = { 0 };
    autobuf item = { 0 };
    json_auto_t *value = NULL;
    bool is_whole;

    if (undo_dollars(text, &expanded, err) < 0)
        return -1;
    escape_commas(buf_str(&expanded), &escaped);

    struct str rest = buf_str(&escaped);
    if (str_has_prefix(rest, STR("{"))) {
        char stop;
        value = json_array();
        rest = str_slice(rest, 1, rest.len);
        do {
            stop = take_until(&rest, ",}", &item);
            json_array_append_new(value, typed(buf_str(&item), force_string));
        } while (stop == ',');
        is_whole = stop == '}' && rest.len == 0;
    } else {
        is_whole = !take_until(&rest, ",", &item);
        value = typed(buf_str(&item), force_string);
    }
    if (!is_whole)
        return err_set(err, "Helm does not read its value as one value");
    *out = STEAL(value);
    return 0;
}
