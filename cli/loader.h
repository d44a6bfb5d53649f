/* loader.h: reads the files and folders that a command is given. */
#pragma once
#include "cli/documents.h"
#include "cli/settings.h"
#include "support/map.h"

/* One PATH. */
struct load_source {
    const char *path;          /* a file, a folder or "-" */
    const char *name;          /* what messages and --exclude call it; NULL is `path` */
    const char *revision;      /* the git revision that it was taken from, for messages; or NULL */
    const struct map *ignored; /* the real paths to pass over in a folder, as keys; or NULL */
};

/* Fails only if the PATH itself is missing. A file that cannot be read becomes one of the
 * documents' problems, and loading goes on. A folder is read in sorted order. */
int loader_add(struct documents *documents, const struct settings *settings,
               struct load_source source, struct err *err);

/* The same for each of the NULL-terminated `paths`. */
int loader_add_paths(struct documents *documents, const struct settings *settings,
                     const char *const *paths, struct err *err);

/* For `text` that does not parse: appends " (hint: ...)" if it shows a likely cause. */
void loader_add_hint(struct buf *message, struct str text);

/* Whether an --exclude matches that relative path. */
bool loader_excludes(const struct settings *settings, const char *path);
