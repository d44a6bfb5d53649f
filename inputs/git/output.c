#include "inputs/git/output.h"

static bool is_safe_path(struct str path)
{
    struct str name;

    while (str_split(&path, '/', &name))
        if (name.len == 0 || str_is(name, ".") || str_is(name, "..") ||
            str_equal_fold(name, STR(".git")))
            return false;
    return true;
}

int git_entry_parse(struct str line, struct git_entry *out, struct err *err)
{
    struct git_entry entry = { .kind = GIT_FILE };
    ptrdiff_t tab = str_find(line, STR("\t"));
    struct str word;

    for (struct str words = str_slice(line, 0, MAX(tab, 0)); str_split(&words, ' ', &word);) {
        if (str_is(word, "120000"))
            entry.kind = GIT_LINK;
        else if (str_is(word, "160000"))
            entry.kind = GIT_SUBMODULE;
        else if (git_is_id(word, GIT_ID_LENGTH))
            entry.id = word;
    }
    if (entry.id.len == 0)
        return err_set(err, "git listed a file without a SHA-1 object ID");
    entry.name = str_slice(line, tab + 1, line.len);
    if (entry.name.len >= GIT_MAX_PATH)
        return err_set(err, "a path is longer than %d bytes: \"%.80s...\"", GIT_MAX_PATH - 1,
                       entry.name.ptr);
    if (!is_safe_path(entry.name))
        return err_set(err, "git would refuse to check out \"%.*s\"", STR_ARG(entry.name));
    *out = entry;
    return 0;
}

int git_parse_tree(struct str output, json_t **listing, struct err *err)
{
    CLEANUP(git_entries_free) struct git_entries entries = { 0 };
    struct git_entry entry;
    struct str line;

    while (output.len > 0 && str_split(&output, '\0', &line)) {
        if (git_entry_parse(line, &entry, err) < 0)
            return -1;
        VECTOR_PUSH(&entries, entry);
    }
    *listing = git_listing_build(&entries);
    return 0;
}

/* Lines are "ID\tNAME". A tag keeps its own ID, which every server gives out, not its commit's. */
int git_parse_refs(struct str output, json_t **listing, struct err *err)
{
    CLEANUP(git_entries_free) struct git_entries refs = { 0 };
    struct str line;

    while (output.len > 0 && str_split(&output, '\n', &line)) {
        struct git_entry ref = { .kind = GIT_REF };

        if (!str_split(&line, '\t', &ref.id) || !git_is_id(ref.id, GIT_ID_LENGTH) ||
            !str_split(&line, '\0', &ref.name))
            return err_set(err, "only repositories with SHA-1 object IDs can be read");
        if (!str_has_suffix(ref.name, STR("^{}")))
            VECTOR_PUSH(&refs, ref);
    }
    *listing = git_listing_build(&refs);
    return 0;
}

/* A setting is "submodule.NAME.KEY\nVALUE", and NAME may hold dots. */
static void add_setting(json_t *by_name, struct str setting)
{
    struct str key;

    if (!str_split(&setting, '\n', &key) || !str_has_prefix(key, STR("submodule.")))
        return;

    autofree char *name = str_dup(key);
    char *dot = strrchr(name, '.');
    *dot = '\0';
    json_object_set_new(json_ensure_object(by_name, name), dot + 1, json_from_str(setting));
}

json_t *git_parse_modules(struct str output)
{
    json_auto_t *by_name = json_object();
    json_t *by_path = json_object();
    struct str setting;
    const char *name;
    json_t *module;

    while (str_split(&output, '\0', &setting))
        add_setting(by_name, setting);
    json_object_foreach(by_name, name, module)
        json_object_set_nocheck(by_path, json_text_at(module, "path"), module);
    return by_path;
}

/* "ID blob SIZE" */
bool git_take_blob_size(struct str *rest, struct str *id, size_t *size)
{
    struct str line;
    struct str type;
    int64_t number;

    if (!str_split(rest, '\n', &line) || !str_split(&line, ' ', id) ||
        !str_split(&line, ' ', &type) || !str_is(type, "blob") || !str_to_int(line, &number) ||
        number < 0)
        return false;
    *size = (size_t)number;
    return true;
}

bool git_take_blob(struct str *rest, struct str *id, struct str *content)
{
    size_t size;

    if (!git_take_blob_size(rest, id, &size) || size >= rest->len)
        return false;
    *content = str_slice(*rest, 0, size);
    *rest = str_slice(*rest, size + 1, rest->len);
    return true;
}

/* Before each line of our format, git prints "commit ID". */
bool git_take_signature(struct str *rest, struct git_signature *out)
{
    struct str line;

    while (str_split(rest, '\n', &line)) {
        if (!str_has_prefix(line, STR("%")))
            continue;
        *out = (struct git_signature){ 0 };
        line = str_slice(line, 1, line.len);
        str_split(&line, ' ', &out->commit);
        str_split(&line, ' ', &out->letter);
        str_split(&line, ' ', &out->key);
        str_split(&line, ' ', &out->fingerprint);
        return true;
    }
    return false;
}
