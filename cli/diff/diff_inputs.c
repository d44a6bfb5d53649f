#include "cli/diff/diff_inputs.h"

#include "support/map.h"
#include "template/application/application.h"

void diff_inputs_free(struct diff_inputs *inputs)
{
    free(inputs->items);
}

static int check_metadata(const json_t *metadata, struct err *err)
{
    const char *key;
    json_t *value;

    if (application_check_name(json_str(json_at(metadata, "name")), err) < 0)
        return err_wrap(err, "the set's metadata.name");
    if (application_check_name(json_str(json_at(metadata, "namespace")), err) < 0)
        return err_set(err, "the set's metadata.namespace: is not a valid name");
    /* An unquoted `appsetd/max-deletions: 5` must not be read as having no limit. */
    json_members(json_at(metadata, "annotations"), key, value) {
        if (!json_is_string(value) && !json_is_null(value))
            return err_set(err, "annotation %s: expected a string, found %s; put it in quotes", key,
                           json_type_name(value));
    }
    return 0;
}

struct str diff_input_key(struct arena *arena, const struct document *document)
{
    const json_t *metadata = json_at(document->object, "metadata");

    return arena_format(arena, "%s/%s", json_text_at(metadata, "namespace"),
                        json_text_at(metadata, "name"));
}

void diff_inputs_add_documents(struct diff_inputs *inputs, const struct documents *documents,
                               struct diff_result *result)
{
    const struct document_list *sets = &documents->sets;
    automap set_diffs = { 0 };
    autoarena arena = { 0 };
    struct err err;

    for (size_t i = sets->count; i-- > 0;) {
        const struct document *document = &sets->items[i];
        struct str key = diff_input_key(&arena, document);
        struct set_diff *set_diff = map_get(&set_diffs, key);

        if (set_diff) {
            warnings_add(&set_diff->warnings, "this replaces the set of the same name at %s:%zu",
                         document->file->name, document->line);
            continue;
        }
        set_diff = diff_result_add_set(result, key);
        set_diff->file = document->file->name;
        set_diff->line = document->line;
        map_put(&set_diffs, key, set_diff);
        if (check_metadata(json_at(document->object, "metadata"), &err) < 0)
            set_diff_add_error(set_diff, "%s", err.text);
        else
            VECTOR_PUSH(inputs, ((struct diff_input){ .set = document->object,
                                                      .set_diff = set_diff,
                                                      .file = document->file }));
    }
}
