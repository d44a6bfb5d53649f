#include "cli/config_file.h"

#include <sys/stat.h>

#include "cli/folders.h"
#include "cli/loader.h"
#include "cli/report.h"
#include "support/file.h"
#include "support/suggest.h"
#include "support/yaml.h"

/* ---- Finding it ---- */

/* The last folder to look in: the top of the checkout, or without one the working directory. */
static char *search_limit(const char *start)
{
    autofree char *here = path_resolve(".");
    char *folder = xstrdup(start);

    do {
        if (folder_is_checkout(folder))
            return folder;
    } while (folder_go_up(folder));
    free(folder);
    return xstrdup(path_within(start, here) ? here : start);
}

static char *find_file(const char *first_path)
{
    autofree char *folder =
        folder_nearest(first_path && strcmp(first_path, "-") != 0 ? first_path : ".");
    autofree char *limit = search_limit(folder);

    do {
        autofree char *path = xformat("%s/" CONFIG_FILE_NAME, folder);
        autofree char *misnamed = xformat("%s/.appsetd.yml", folder);
        struct stat status;

        if (lstat(path, &status) == 0)
            return STEAL(path);
        if (lstat(misnamed, &status) == 0)
            report(SEVERITY_WARNING, misnamed, 0, "is not read; name it " CONFIG_FILE_NAME);
    } while (strcmp(folder, limit) != 0 && folder_go_up(folder));
    return NULL;
}

/* A link could lead to any file of this machine, whose keys an error would then quote. */
static int read_file(const char *path, json_t **out, struct err *err)
{
    json_auto_t *documents = NULL;
    autobuf text = { 0 };
    struct stat status;

    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return err_set(err, "%s: is not a regular file", path);
    if (file_read(path, &text, err) < 0)
        return -1;
    if (yaml_read_all(buf_str(&text), &documents, NULL, err) < 0) {
        autobuf hint = { 0 };

        loader_add_hint(&hint, buf_str(&text));
        return err_set(err, "%s: %s%s", path, err->text, buf_text(&hint));
    }
    if (json_array_size(documents) > 1 ||
        (json_array_size(documents) == 1 && !json_is_object(json_array_get(documents, 0))))
        return err_set(err, "%s: expected one mapping from the names of flags to their values",
                       path);
    *out = json_incref(json_array_get(documents, 0));
    return 0;
}

/* ---- Its keys ---- */

/* One file serves all commands, so a key need not be a flag of the one that runs. */
static int check_key(const char *key, struct err *err)
{
    struct suggestion suggestion = { .word = str_of(key) };
    bool is_flag = false;

    for (const struct command *const *command = commands; *command; command++) {
        for (struct flag_walk walk = { .groups = (*command)->flags }; flag_walk_next(&walk);) {
            bool is_allowed = flag_walk_allows(&walk, IN_REPOSITORY);
            bool is_this = walk.flag->name && strcmp(walk.flag->name, key) == 0;

            if (is_this && is_allowed)
                return 0;
            is_flag |= is_this;
            if (is_allowed && walk.flag->name)
                suggestion_offer(&suggestion, walk.flag->name);
        }
    }
    if (is_flag)
        return err_set(
            err, "this file cannot set it, since a pull request can edit the file; pass --%s", key);
    if (suggestion.best)
        return err_set(err, "unknown flag; did you mean \"%s\"?", suggestion.best);
    return err_set(err, "unknown flag");
}

static int set_scalar(struct settings *settings, const struct flag *flag, const json_t *value,
                      struct err *err)
{
    autobuf text = { 0 };

    if (json_is_string(value))
        return flag_set(settings, flag, json_text(value), FROM_ARGUMENT, err);
    if (!json_is_boolean(value) && !json_is_number(value))
        return err_set(err, "expected %s, found %s",
                       text_or(flag_value_name(flag), "true or false"), json_type_name(value));
    json_write(&text, value);
    return flag_set(settings, flag, buf_text(&text), FROM_ARGUMENT, err);
}

static int set_value(struct settings *settings, const struct flag *flag, const json_t *value,
                     struct err *err)
{
    if (!flag->type->is_list || !json_is_array(value))
        return set_scalar(settings, flag, value, err);
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (set_scalar(settings, flag, json_array_get(value, i), err) < 0)
            return -1;
    }
    return 0;
}

static int take_flags(struct settings *settings, const struct command *command,
                      const json_t *config, struct buf *taken, struct err *err)
{
    const char *key;
    json_t *value;

    json_members(config, key, value) {
        if (check_key(key, err) < 0)
            return err_wrap(err, "%s", key);
    }
    for (struct flag_walk walk = { .groups = command->flags }; flag_walk_next(&walk);) {
        key = walk.flag->name;
        value = key ? json_object_get(config, key) : NULL;
        if (!value || !flag_walk_allows(&walk, IN_REPOSITORY) ||
            flag_was_given(settings, walk.flag) || (settings->live && strcmp(key, "exclude") != 0))
            continue;
        if (set_value(settings, walk.flag, value, err) < 0)
            return err_wrap(err, "%s", key);
        buf_format(taken, " --%s", key);
    }
    return 0;
}

int config_file_apply(struct settings *settings, const struct command *command, struct err *err)
{
    autofree char *path = find_file(settings->arguments[0]);
    json_auto_t *config = NULL;
    autobuf taken = { 0 };

    if (!path)
        return 0;
    if (read_file(path, &config, err) < 0)
        return -1;
    if (take_flags(settings, command, config, &taken, err) < 0)
        return err_wrap(err, "%s", path);
    settings->config_file = arena_copy(&settings->arena, str_of(path)).ptr;
    if (taken.len > 0)
        report_note("from %s:%s", path, buf_text(&taken));
    return 0;
}
