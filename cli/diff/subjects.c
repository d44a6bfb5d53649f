#include "cli/diff/subjects.h"

#include "support/map.h"
#include "template/application/application.h"

void subjects_free(struct subjects *subjects)
{
    free(subjects->items);
}

static int check_metadata(const json_t *metadata, struct err *err)
{
    const char *key;
    json_t *value;

    if (application_check_name(json_str(json_at(metadata, "name")), err) < 0)
        return err_wrap(err, "the set's metadata.name");
    if (application_check_name(json_str(json_at(metadata, "namespace")), err) < 0)
        return err_set(err, "the set's metadata.namespace: is not a valid name");
    /* A guard without quotes must not be taken for no guard. */
    json_members(json_at(metadata, "annotations"), key, value) {
        if (!json_is_string(value) && !json_is_null(value))
            return err_set(err, "annotation %s: expected a string, found %s; put it in quotes", key,
                           json_type_name(value));
    }
    return 0;
}

static struct str key_of(struct arena *arena, const struct document *document)
{
    const json_t *metadata = json_at(document->object, "metadata");

    return arena_format(arena, "%s/%s", json_text_at(metadata, "namespace"),
                        json_text_at(metadata, "name"));
}

void subjects_add_documents(struct subjects *subjects, const struct documents *documents,
                            struct forecast *forecast)
{
    const struct document_list *sets = &documents->sets;
    automap outlooks = { 0 };
    autoarena arena = { 0 };
    struct err err;

    for (size_t i = sets->count; i-- > 0;) {
        const struct document *document = &sets->items[i];
        struct str key = key_of(&arena, document);
        struct outlook *outlook = map_get(&outlooks, key);

        if (outlook) {
            warnings_add(&outlook->warnings, "this replaces the set of the same name at %s:%zu",
                         document->file->name, document->line);
            continue;
        }
        outlook = forecast_add_set(forecast, key);
        outlook->file = document->file->name;
        outlook->line = document->line;
        map_put(&outlooks, key, outlook);
        if (check_metadata(json_at(document->object, "metadata"), &err) < 0)
            outlook_add_fault(outlook, "%s", err.text);
        else
            VECTOR_PUSH(subjects,
                        ((struct subject){ .set = document->object, .outlook = outlook }));
    }
}
