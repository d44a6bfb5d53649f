#include "cli/diff/base.h"

static size_t length_of(const char *const *list)
{
    size_t length = 0;

    while (list && list[length])
        length++;
    return length;
}

/* The first pair that names a URL wins. */
static const char *const *local_repos(struct arena *arena, const struct settings *settings)
{
    size_t own = length_of(settings->base_repos);
    size_t count = own + length_of(settings->inputs.local_repos);
    const char **repos = arena_array(arena, count + 1, sizeof(*repos));

    for (size_t i = 0; i < count; i++)
        repos[i] = i < own ? settings->base_repos[i] : settings->inputs.local_repos[i - own];
    return repos;
}

int base_read(struct base *base, const struct settings *settings, struct store *store,
              struct err *err)
{
    struct settings earlier = *settings;
    struct rehearsal rehearsal = { SCENE_BASE, &settings->controller, NULL, store,
                                   &base->forecast };

    earlier.inputs.local_repos = local_repos(&base->forecast.arena, settings);
    if (documents_load(&base->documents, settings->base, settings->kube.namespace, err) < 0 ||
        preview_open(&earlier, &base->documents, &rehearsal.preview, err) < 0)
        return err_wrap(err, "the base");
    subjects_add_documents(&base->subjects, &base->documents, &base->forecast);
    rehearse(&rehearsal, &base->subjects);
    preview_close(rehearsal.preview);
    return 0;
}

void base_free(struct base *base)
{
    subjects_free(&base->subjects);
    forecast_free(&base->forecast);
    documents_free(&base->documents);
}

static struct outlook *remove_set(const struct rehearsal *rehearsal, const struct subject *earlier)
{
    struct outlook *outlook = forecast_add_set(rehearsal->forecast, str_of(earlier->outlook->key));

    outlook->file = earlier->outlook->file;
    outlook->line = earlier->outlook->line;
    outlook->fate = SET_DELETED;
    rehearse_removal(rehearsal, &(struct subject){ .set = earlier->set, .outlook = outlook });
    return outlook;
}

static bool holds(const struct warnings *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++)
        if (strcmp(texts->items[i], text) == 0)
            return true;
    return false;
}

/* What both sides have is said once. */
static void pass_on_messages(const struct outlook *base, struct outlook *outlook)
{
    for (size_t i = 0; i < base->warnings.count; i++)
        if (!holds(&outlook->warnings, base->warnings.items[i]))
            warnings_add(&outlook->warnings, "in the base: %s", base->warnings.items[i]);
    if (base->errors.count && !holds(&outlook->errors, base->errors.items[0]))
        outlook_add_fault(outlook, "it fails in the base, so deletions may be missing: %s",
                          base->errors.items[0]);
}

void base_rehearse(const struct base *base, const struct rehearsal *rehearsal,
                   struct subjects *subjects)
{
    const struct subjects *earlier = &base->subjects;
    autofree struct outlook **outlooks = xcalloc(earlier->count + 1, sizeof(void *));
    automap present = { 0 };

    for (size_t i = 0; i < rehearsal->forecast->count; i++) {
        struct outlook *outlook = rehearsal->forecast->items[i];

        outlook->fate = SET_NEW;
        map_put(&present, str_of(outlook->key), outlook);
    }
    for (size_t i = 0; i < earlier->count; i++) {
        outlooks[i] = map_get(&present, str_of(earlier->items[i].outlook->key));
        if (outlooks[i])
            outlooks[i]->fate = SET_KEPT;
        else
            outlooks[i] = remove_set(rehearsal, &earlier->items[i]);
    }
    rehearse(rehearsal, subjects);
    for (size_t i = 0; i < earlier->count; i++)
        pass_on_messages(earlier->items[i].outlook, outlooks[i]);
}
