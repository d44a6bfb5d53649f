#include "template/helm/parameters.h"

#include "support/yaml.h"
#include "template/helm/set.h"

/* Of the nulls that fill lists up to a parameter's index, in one source. */
#define MAX_GAPS 100000

int helm_carrying_read(const json_t *set, enum helm_carrying *out, struct err *err)
{
    const json_t *annotation = json_at(set, "metadata", "annotations", HELM_PARAMETERS_ANNOTATION);
    struct str text = json_str(annotation);

    if (!annotation || str_is(text, "false"))
        *out = HELM_CARRY_NONE;
    else if (str_is(text, "true"))
        *out = HELM_CARRY_SAFE;
    else if (str_is(text, "all"))
        *out = HELM_CARRY_ALL;
    else
        return err_set(err, "annotation %s: expected the string \"true\", \"all\" or \"false\"",
                       HELM_PARAMETERS_ANNOTATION);
    return 0;
}

/* The parameters of one source on their way into its values. */
struct carrier {
    json_t *values;
    json_t *parents; /* has as keys the paths that some parameter reaches into */
    bool may_start_lists;
    size_t gaps;
};

static void write_path(struct buf *out, const json_t *steps, size_t count)
{
    buf_truncate(out, 0);
    for (size_t i = 0; i < count; i++) {
        buf_add_char(out, '/');
        json_write(out, json_array_get(steps, i));
    }
}

static void note_parents(json_t *parents, const json_t *parameters)
{
    autobuf path = { 0 };
    struct err unread;

    for (size_t i = 0; i < json_array_size(parameters); i++) {
        json_auto_t *steps = NULL;

        if (helm_set_read_name(json_str(json_at(json_array_get(parameters, i), "name")), &steps,
                               &unread) < 0)
            continue;
        for (size_t count = 1; count < json_array_size(steps); count++) {
            write_path(&path, steps, count);
            json_object_set_nocheck(parents, buf_text(&path), json_true());
        }
    }
}

/* A new object from each name to the parameter that decides it: Helm reads --set-string after
 * --set, and otherwise Argo CD keeps the last. */
static json_t *deciding_parameters(const json_t *parameters)
{
    json_t *by_name = json_object();

    for (int strings = 0; strings <= 1; strings++) {
        for (size_t i = 0; i < json_array_size(parameters); i++) {
            json_t *parameter = json_array_get(parameters, i);
            if (json_is_true(json_at(parameter, "forceString")) == strings)
                json_object_set_nocheck(by_name, json_text_at(parameter, "name"), parameter);
        }
    }
    return by_name;
}

static json_t *child_of(const json_t *container, const json_t *step)
{
    if (json_is_string(step))
        return json_object_get(container, json_text(step));

    json_t *item = json_array_get(container, (size_t)json_integer_value(step));
    return json_is_null(item) ? NULL : item;
}

/* Whether the values can take the path without a change to what Helm makes of them. */
static int check_path(struct carrier *c, const json_t *steps, const json_t *value, struct err *err)
{
    const json_t *container = c->values;
    bool is_in_list = false;
    autobuf path = { 0 };

    write_path(&path, steps, json_array_size(steps));
    if (json_object_get(c->parents, buf_text(&path)))
        return err_set(err, "another parameter sets something inside it");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        bool is_index = json_is_integer(step);

        if (container && (is_index ? !json_is_array(container) : !json_is_object(container)))
            return err_set(err, "the inline values have %s on its path", json_type_name(container));
        if (is_index && !container && !is_in_list && !c->may_start_lists)
            return err_set(err, "it would replace a list that a value file may hold; write the "
                                "list inline, or set the annotation to \"all\"");
        if (is_in_list && !container && json_is_string(value) && json_string_length(value) == 0)
            return err_set(err, "Helm makes no list item for an empty value");
        if (is_index && (size_t)json_integer_value(step) > json_array_size(container))
            c->gaps += (size_t)json_integer_value(step) - json_array_size(container);
        is_in_list |= is_index;
        container = child_of(container, step);
    }
    return c->gaps > MAX_GAPS ? err_set(err, "its index leaves too many gaps") : 0;
}

/* Steals `child`. */
static void set_child(json_t *container, const json_t *step, json_t *child)
{
    if (json_is_string(step)) {
        json_object_set_new_nocheck(container, json_text(step), child);
        return;
    }
    while (json_array_size(container) <= (size_t)json_integer_value(step))
        json_array_append_new(container, json_null());
    json_array_set_new(container, (size_t)json_integer_value(step), child);
}

static int carry(struct carrier *c, const json_t *parameter, struct err *err)
{
    json_auto_t *steps = NULL;
    json_auto_t *value = NULL;
    json_t *container = c->values;

    if (helm_set_read_name(json_str(json_at(parameter, "name")), &steps, err) < 0 ||
        helm_set_read_value(json_str(json_at(parameter, "value")),
                            json_is_true(json_at(parameter, "forceString")), &value, err) < 0 ||
        check_path(c, steps, value, err) < 0)
        return -1;

    size_t last = json_array_size(steps) - 1;
    for (size_t i = 0; i < last; i++) {
        const json_t *step = json_array_get(steps, i);
        if (!child_of(container, step))
            set_child(container, step,
                      json_is_integer(json_array_get(steps, i + 1)) ? json_array() : json_object());
        container = child_of(container, step);
    }
    set_child(container, json_array_get(steps, last), STEAL(value));
    return 0;
}

/* *out is a new object that shares nothing. Argo CD ignores `values` beside a valuesObject. */
static int read_inline_values(const json_t *helm, json_t **out, struct err *err)
{
    json_auto_t *documents = NULL;
    const json_t *values = json_at(helm, "valuesObject");

    if (!values) {
        if (yaml_read_all(json_str(json_at(helm, "values")), &documents, NULL, err) < 0)
            return err_wrap(err, "helm.values");
        if (json_array_size(documents) > 1)
            return err_set(err, "helm.values holds several documents");
        values = json_array_get(documents, 0);
    }
    if (values && !json_is_object(values))
        return err_set(err, "the inline values are %s", json_type_name(values));
    *out = values ? json_deep_copy(values) : json_object();
    return 0;
}

/* The new valuesObject, or NULL if nothing was carried. */
static json_t *carried_values(const json_t *helm, enum helm_carrying carrying,
                              struct warnings *warnings)
{
    json_auto_t *values = NULL;
    json_auto_t *parents = json_object();
    json_auto_t *by_name = deciding_parameters(json_at(helm, "parameters"));
    struct err why;
    bool has_carried = false;
    const char *name;
    json_t *parameter;

    if (read_inline_values(helm, &values, &why) < 0) {
        warnings_add(warnings, "no Helm parameter is carried into the values: %s", why.text);
        return NULL;
    }
    note_parents(parents, json_at(helm, "parameters"));
    note_parents(parents, json_at(helm, "fileParameters"));

    struct carrier carrier = {
        .values = values,
        .parents = parents,
        .may_start_lists = carrying == HELM_CARRY_ALL || !json_at(helm, "valueFiles"),
    };
    json_members(by_name, name, parameter) {
        if (carry(&carrier, parameter, &why) < 0)
            warnings_add(warnings, "Helm parameter \"%s\" is not carried into the values: %s", name,
                         why.text);
        else
            has_carried = true;
    }
    return has_carried ? STEAL(values) : NULL;
}

static json_t *carried_source(const json_t *source, enum helm_carrying carrying,
                              struct warnings *warnings)
{
    const json_t *helm = json_at(source, "helm");
    json_t *values = json_at(helm, "parameters") ? carried_values(helm, carrying, warnings) : NULL;

    return values ? json_with(source, "helm", json_with(helm, "valuesObject", values))
                  : json_share(source);
}

json_t *helm_carry_parameters(const json_t *spec, enum helm_carrying carrying,
                              struct warnings *warnings)
{
    if (carrying == HELM_CARRY_NONE)
        return json_share(spec);

    json_t *result = json_copy((json_t *)spec);
    const json_t *sources = json_at(spec, "sources");
    const json_t *hydrator = json_at(spec, "sourceHydrator");

    if (json_at(spec, "source"))
        json_object_set_new(result, "source",
                            carried_source(json_at(spec, "source"), carrying, warnings));
    if (sources) {
        json_t *list = json_array();
        for (size_t i = 0; i < json_array_size(sources); i++)
            json_array_append_new(list,
                                  carried_source(json_array_get(sources, i), carrying, warnings));
        json_object_set_new(result, "sources", list);
    }
    if (hydrator) {
        json_t *dry = carried_source(json_at(hydrator, "drySource"), carrying, warnings);
        json_object_set_new(result, "sourceHydrator", json_with(hydrator, "drySource", dry));
    }
    return result;
}
