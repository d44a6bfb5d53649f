#include "cli/documents.h"

#include "cli/report.h"
#include "support/json_scan.h"

/* ---- Problems ---- */

void documents_add_problem(struct documents *documents, struct file_problem problem)
{
    problem.text = arena_copy(&documents->arena, str_of(problem.text)).ptr;
    VECTOR_PUSH(&documents->problems, problem);
}

const struct file_problem *documents_unreadable(const struct documents *documents)
{
    for (size_t i = 0; i < documents->problems.count; i++) {
        if (documents->problems.items[i].kind == PROBLEM_UNREADABLE)
            return &documents->problems.items[i];
    }
    return NULL;
}

void problem_report(const struct file_problem *problem)
{
    const char *file = problem->name.shown;
    struct yaml_place place = problem->place;

    if (problem->kind != PROBLEM_UNREADABLE)
        report(SEVERITY_WARNING, file, place.line, "%s", problem->text);
    else if (place.line > 0)
        report(SEVERITY_ERROR, file, 0, "line %zu, column %zu: %s", place.line, place.column,
               problem->text);
    else
        report(SEVERITY_ERROR, file, 0, "%s", problem->text);
}

void documents_report_problems(const struct documents *documents)
{
    for (size_t i = 0; i < documents->problems.count; i++)
        problem_report(&documents->problems.items[i]);
}

int documents_require_set(const struct documents *documents, struct err *err)
{
    if (documents->sets.count > 0)
        return 0;
    return err_set(err, "the input holds no " SET_KIND "; pass --allow-empty if that is expected");
}

/* ---- Objects ---- */

static size_t line_of(const struct document_file *file, const json_t *object)
{
    return file->places ? yaml_place_of(file->places, object).line : 0;
}

static void add_object(struct documents *documents, const struct document_file *file,
                       json_t *object, const char *namespace)
{
    struct document document = { object, file, line_of(file, object) };
    bool is_set = strcmp(json_text_at(object, "kind"), SET_KIND) == 0;

    if (!*json_text_at(object, "metadata", "namespace"))
        json_object_set_new(json_ensure_object(object, "metadata"), "namespace",
                            json_from_str(str_of(namespace)));
    VECTOR_PUSH(is_set ? &documents->sets : &documents->others, document);
}

/* The items of a list from the API server, such as a SecretList, leave their kind to the list. */
static void add_objects(struct documents *documents, const struct document_file *file, json_t *json,
                        struct str implied_kind, const char *namespace)
{
    if (!json_at(json, "kind") && implied_kind.len > 0)
        json_object_set_new(json, "kind", json_from_str(implied_kind));

    struct str kind = json_str(json_at(json, "kind"));
    bool is_list = str_has_suffix(kind, STR("List"));
    const json_t *items = is_list ? json_at(json, "items") : json;

    for (size_t i = 0; i < json_array_size(items); i++)
        add_objects(documents, file, json_array_get(items, i),
                    is_list ? str_slice(kind, 0, kind.len - strlen("List")) : STR(""), namespace);
    if (!str_is(kind, SET_KIND) && json_at(json, "spec", "generators") &&
        json_at(json, "spec", "template")) {
        autofree char *text = xformat(
            "ignored: this looks like a set, but its kind is \"%s\", not " SET_KIND, kind.ptr);

        documents_add_problem(documents,
                              (struct file_problem){ PROBLEM_WRONG_KIND,
                                                     { file->name, file->relative_name },
                                                     text,
                                                     file->places,
                                                     .place = yaml_place_of(file->places, json) });
    }
    if (kind.len > 0 && !is_list)
        add_object(documents, file, json, namespace);
}

/* ---- Files ---- */

/* For JSON that YAML's grammar refuses: surrogate pairs, or one value after another. */
static bool read_json_values(struct str text, json_t **out)
{
    json_auto_t *values = json_array();
    struct err ignored;

    for (text = str_trim(text); text.len > 0;) {
        size_t length = strchr("{[", text.ptr[0]) ? json_scan_length(text) : 0;
        json_t *value;

        if (length == 0 || json_parse(str_slice(text, 0, length), &value, &ignored) < 0)
            return false;
        json_array_append_new(values, value);
        text = str_trim(str_slice(text, length, text.len));
    }
    *out = json_incref(values);
    return true;
}

static void warn_of_duplicates(struct documents *documents, const struct document_file *file)
{
    size_t count = 0;
    const struct yaml_duplicate *twice =
        file->places ? yaml_duplicates(file->places, &count) : NULL;

    for (size_t i = 0; i < count; i++) {
        autofree char *text = xformat("the key \"%s\" is also on line %zu; this later value wins",
                                      twice[i].key, twice[i].earlier.line);

        documents_add_problem(documents, (struct file_problem){ PROBLEM_DUPLICATE_KEY,
                                                                { file->name, file->relative_name },
                                                                text,
                                                                file->places,
                                                                .place = twice[i].later });
    }
}

int documents_add_file(struct documents *documents, struct file_name name, struct str text,
                       const char *namespace, struct err *err)
{
    struct document_file content = { 0 };
    size_t earlier_sets = documents->sets.count;

    if (yaml_read_all(text, &content.content, &content.places, err) < 0 &&
        !read_json_values(text, &content.content))
        return -1;

    struct document_file *file = xmalloc(sizeof(*file));
    *file = content;
    file->name = name.shown;
    file->relative_name = name.relative;
    VECTOR_PUSH(&documents->files, file);
    add_objects(documents, file, file->content, STR(""), namespace);
    if (documents->sets.count > earlier_sets)
        warn_of_duplicates(documents, file);
    return 0;
}

void documents_free(struct documents *documents)
{
    for (size_t i = 0; i < documents->files.count; i++) {
        struct document_file *file = documents->files.items[i];

        yaml_places_free(file->places);
        json_decref(file->content);
        free(file);
    }
    free(documents->files.items);
    free(documents->problems.items);
    arena_free(&documents->arena);
    free(documents->sets.items);
    free(documents->others.items);
    *documents = (struct documents){ 0 };
}
