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
    json_t *parents;      /* has as keys the paths that some parameter reaches into */
    json_t *frozen_lists; /* likewise, the lists that no more parameters may enter */
    bool may_start_lists;
    size_t gaps;
};

static void write_path(struct buf *out, const json_t *steps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buf_add_char(out, '/');
        json_write(out, json_array_get(steps, i));
    }
}

static bool has_path(const json_t *paths, const json_t *steps, size_t count)
{
    autobuf path = { 0 };

    write_path(&path, steps, count);
    return json_object_get(paths, buf_text(&path)) != NULL;
}

static void add_path(json_t *paths, const json_t *steps, size_t count)
{
    autobuf path = { 0 };

    write_path(&path, steps, count);
    json_object_set_nocheck(paths, buf_text(&path), json_true());
}

static void note_parents(json_t *parents, const json_t *parameters)
{
    struct err unread;

    for (size_t i = 0; i < json_array_size(parameters); i++) {
        json_auto_t *steps = NULL;

        if (helm_set_read_name(json_str(json_at(json_array_get(parameters, i), "name")), &steps,
                               &unread) < 0)
            continue;
        for (size_t count = 1; count < json_array_size(steps); count++)
            add_path(parents, steps, count);
    }
}

/* Helm reads --set before --set-string. Within each Argo CD's order is random, so empty values,
 * which count only in a list item that exists, may as well go last. */
#define TURNS 4
static int turn_of(const json_t *parameter)
{
    return 2 * json_is_true(json_at(parameter, "forceString")) + !json_at(parameter, "value");
}

/* A new list of the parameters that decide a value, in their turns. Of two with one name, that is
 * the one with forceString, or else the later. */
static json_t *deciding_parameters(const json_t *parameters)
{
    json_auto_t *by_name = json_object();
    json_t *ordered = json_array();
    const char *name;
    json_t *parameter;

    for (size_t i = 0; i < json_array_size(parameters); i++) {
        parameter = json_array_get(parameters, i);
        name = json_text_at(parameter, "name");
        if (json_at(parameter, "forceString") || !json_at(by_name, name, "forceString"))
            json_object_set_nocheck(by_name, name, parameter);
    }
    for (int turn = 0; turn < TURNS; turn++) {
        json_members(by_name, name, parameter) {
            if (turn_of(parameter) == turn)
                json_array_append(ordered, parameter);
        }
    }
    return ordered;
}

static json_t *child_of(const json_t *container, const json_t *step)
{
    if (json_is_string(step))
        return json_object_get(container, json_text(step));

    json_t *item = json_array_get(container, (size_t)json_integer_value(step));
    return json_is_null(item) ? NULL : item;
}

/* Of the first index, or the number of steps if there is none. */
static size_t list_position(const json_t *steps)
{
    size_t i = 0;

    while (json_is_string(json_array_get(steps, i)))
        i++;
    return i;
}

/* Whether the values can take the path without a change to what Helm makes of them. */
static int check_path(struct carrier *c, const json_t *steps, bool is_empty, struct err *err)
{
    const json_t *container = c->values;
    size_t list = list_position(steps);

    if (has_path(c->parents, steps, json_array_size(steps)))
        return err_set(err, "another parameter sets something inside it");
    if (has_path(c->frozen_lists, steps, list))
        return err_set(err,
                       "its list also has an empty value, which Helm would then stop dropping");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        size_t index = (size_t)json_integer_value(step);

        if (container &&
            (json_is_integer(step) ? !json_is_array(container) : !json_is_object(container)))
            return err_set(err, "the inline values have %s on its path", json_type_name(container));
        if (i == list && !container && !c->may_start_lists)
            return err_set(err, "it would replace a list that a value file may hold; write the "
                                "list inline, or set the annotation to \"all\"");
        if (i > list && !container && is_empty) {
            add_path(c->frozen_lists, steps, list);
            return err_set(err, "Helm makes no list item for an empty value");
        }
        c->gaps += index - MIN(index, json_array_size(container));
        container = child_of(container, step);
    }
    if (c->gaps > MAX_GAPS)
        return err_set(err, "the indexes of this source leave more than %d gaps", MAX_GAPS);
    return 0;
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
        check_path(c, steps, !json_at(parameter, "value"), err) < 0)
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
        struct str text = json_str(json_at(helm, "values"));

        if (yaml_check_size(text, err) < 0 || yaml_read_all(text, &documents, NULL, err) < 0)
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
    json_auto_t *frozen_lists = json_object();
    json_auto_t *parameters = deciding_parameters(json_at(helm, "parameters"));
    struct err why;
    bool has_carried = false;

    if (read_inline_values(helm, &values, &why) < 0) {
        warnings_add(warnings, "no Helm parameter is carried into the values: %s", why.text);
        return NULL;
    }
    note_parents(parents, json_at(helm, "parameters"));
    note_parents(parents, json_at(helm, "fileParameters"));

    struct carrier carrier = {
        .values = values,
        .parents = parents,
        .frozen_lists = frozen_lists,
        .may_start_lists = carrying == HELM_CARRY_ALL || !json_at(helm, "valueFiles"),
    };
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const json_t *parameter = json_array_get(parameters, i);
        if (carry(&carrier, parameter, &why) < 0)
            warnings_add(warnings, "Helm parameter \"%s\" is not carried into the values: %s",
                         json_text_at(parameter, "name"), why.text);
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
