#include "cli/loader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/kustomize.h"
#include "cli/report.h"
#include "inputs/objects.h"
#include "support/file.h"
#include "support/scan.h"

struct loader {
    struct documents *documents;
    const struct settings *settings;
    struct load_source source;
};

/* A file or folder at or under the source. */
struct entry {
    const char *path;
    const char *relative; /* empty for the source itself */
    const char *chart;    /* the folder of the Helm chart among whose templates it is; or NULL */
};

static char *join(const char *folder, const char *name)
{
    bool needs_slash = *folder && *name && !str_has_suffix(str_of(folder), STR("/"));

    return xformat("%s%s%s", folder, needs_slash ? "/" : "", name);
}

static struct file_name name_of(const struct loader *loader, struct entry entry)
{
    struct arena *arena = &loader->documents->arena;
    const char *revision = loader->source.revision;
    autofree char *name = join(loader->source.name, entry.relative);

    return (struct file_name){
        .shown =
            arena_format(arena, "%s%s%s", text_or(revision, ""), revision ? ":" : "", name).ptr,
        .relative = arena_copy(arena, str_of(entry.relative)).ptr,
    };
}

static void add_problem(const struct loader *loader, struct entry entry, enum problem_kind kind,
                        const char *text)
{
    documents_add_problem(loader->documents,
                          (struct file_problem){ kind, name_of(loader, entry), .text = text });
}

static void add_unrendered(const struct loader *loader, struct entry entry, struct str text,
                           const char *message)
{
    autofree char *values_path = entry.chart ? join(entry.chart, "values.yaml") : NULL;
    autobuf values = { 0 };
    struct err absent;

    if (values_path)
        file_read(values_path, &values, &absent);
    documents_add_problem(
        loader->documents,
        (struct file_problem){ PROBLEM_UNRENDERED, name_of(loader, entry), message,
                               .content =
                                   digest_join(digest_of(text), digest_of(buf_str(&values))) });
}

/* ---- --exclude ---- */

/* A glob may match from the start of the path or after any slash, up to its end or any slash. One
 * that begins with a slash matches only from the start. */
static bool matches(const char *glob, const char *path)
{
    struct str trimmed = str_trim_end(str_of(glob), '/');

    bool is_anchored = scan_prefix(&trimmed, "/");

    while (scan_prefix(&trimmed, "./") || scan_prefix(&trimmed, "**/"))
        continue;

    autofree char *pattern = str_dup(trimmed);
    while (fnmatch(pattern, path, FNM_LEADING_DIR) != 0) {
        path = strchr(path, '/');
        if (is_anchored || !path++)
            return false;
    }
    return true;
}

bool loader_excludes(const struct settings *settings, const char *path)
{
    for (const char *const *glob = settings->excluded; glob && *glob; glob++) {
        if (matches(*glob, path))
            return true;
    }
    return false;
}

static bool is_excluded(const struct loader *loader, struct entry entry)
{
    autofree char *name = join(loader->source.name, entry.relative);
    const char *path = name;

    /* The folders above an absolute PATH are no part of the repository. */
    if (*name == '/')
        path = *entry.relative ? entry.relative : strrchr(name, '/') + 1;
    /* ".*" is not meant to match these. */
    while (str_has_prefix(str_of(path), STR("./")) || str_has_prefix(str_of(path), STR("../")))
        path = strchr(path, '/') + 1;
    for (const char *const *glob = loader->settings->excluded; glob && *glob; glob++) {
        if ((strcmp(path, ".") != 0 && matches(*glob, path)) ||
            (**glob == '/' && *name == '/' && matches(*glob, name + 1)))
            return true;
    }
    return false;
}

/* ---- Files ---- */

static bool holds(struct str text, const char *part)
{
    return str_find(text, str_of(part)) >= 0;
}

/* What may be in a file that does not parse, and is then the likely cause. */
static const struct {
    const char *sign;
    const char *advice;
} hints[] = {
    { ".Values", "for a Helm template, pass the output of `helm template`" },
    { ".Release", "for a Helm template, pass the output of `helm template`" },
    { "\n<<<<<<< ", "the file holds a merge conflict" },
    { "```", "remove the Markdown fences" },
    { "\u00a0", "the file holds a no-break space, which YAML takes for a letter" },
    { "// ", "neither JSON nor YAML has // comments" },
    { ": {{", "a value that starts with {{ needs quotes" },
};

void loader_add_hint(struct buf *message, struct str text)
{
    size_t hint = 0;

    while (hint < COUNT(hints) && !holds(text, hints[hint].sign))
        hint++;
    if (hint < COUNT(hints))
        buf_format(message, " (hint: %s)", hints[hint].advice);
}

static void add_syntax_error(const struct loader *loader, struct entry entry, struct str text,
                             const struct err *err)
{
    autobuf message = { 0 };

    buf_add_text(&message, err->message);
    loader_add_hint(&message, text);
    documents_add_problem(loader->documents,
                          (struct file_problem){ PROBLEM_UNREADABLE, name_of(loader, entry),
                                                 buf_text(&message),
                                                 .place = { err->line, err->column } });
}

/* Text with NULs, such as UTF-16, cannot be searched, so it may hold anything. */
static bool may_matter(struct str text)
{
    return holds(text, SET_KIND) || holds(text, SECRET_TYPE_LABEL) || memchr(text.ptr, 0, text.len);
}

/* For text that is not YAML yet. Charts also name the kind in RBAC rules and in the CRD. */
static bool declares_set(struct str text)
{
    bool may_be_nested = holds(text, "generators") && !holds(text, "CustomResourceDefinition");
    struct str line;

    while (str_split(&text, '\n', &line)) {
        if (scan_run(&line, " -").len > 0 && !may_be_nested)
            continue;
        if (!scan_prefix(&line, "kind:"))
            continue;
        scan_run(&line, " \"'");
        if (str_is(scan_run(&line, LETTERS), SET_KIND))
            return true;
    }
    return false;
}

static void add_text(const struct loader *loader, struct entry entry, struct str text)
{
    struct documents *documents = loader->documents;
    size_t earlier_sets = documents->sets.count;
    struct err err;

    if (documents_add_file(documents, name_of(loader, entry), text,
                           loader->settings->kube.namespace, &err) == 0) {
        if (documents->sets.count > earlier_sets && kustomize_is_patch(entry.path)) {
            documents->sets.count = earlier_sets;
            add_unrendered(
                loader, entry, text,
                "skipped: for a set that kustomize patches, pass the output of `kustomize build`");
        }
    } else if (!*entry.relative || may_matter(text)) {
        add_syntax_error(loader, entry, text, &err);
    } else {
        /* A folder may hold templates of any tool under these file names. */
        err_prepend(&err, "skipped");
        add_problem(loader, entry, PROBLEM_SKIPPED, err.text);
    }
}

static void add_file(const struct loader *loader, struct entry entry)
{
    int fd = open(entry.path, O_RDONLY | O_CLOEXEC);
    autobuf text = { 0 };
    struct err err;
    int status = fd < 0 ? err_set(&err, "%s", strerror(errno)) : file_read_fd(fd, &text, &err);

    if (fd >= 0)
        close(fd);
    report_step(NULL);
    if (status < 0)
        add_problem(loader, entry, PROBLEM_UNREADABLE, err.text);
    else if (!entry.chart)
        add_text(loader, entry, buf_str(&text));
    else if (declares_set(buf_str(&text)))
        add_unrendered(loader, entry, buf_str(&text),
                       "skipped: for the sets of a Helm chart, pass the output of `helm template`");
}

static void add_standard_input(const struct loader *loader)
{
    struct entry entry = { NULL, "", NULL };
    autobuf text = { 0 };
    struct err err;

    if (file_read_fd(STDIN_FILENO, &text, &err) < 0)
        add_problem(loader, entry, PROBLEM_UNREADABLE, err.text);
    else
        add_text(loader, entry, buf_str(&text));
}

/* ---- Folders ---- */

static bool has_manifest_name(const char *name)
{
    const char *dot = strrchr(name, '.');

    return str_equal_fold(str_of(dot), STR(".yaml")) || str_equal_fold(str_of(dot), STR(".yml")) ||
           str_equal_fold(str_of(dot), STR(".json"));
}

static bool is_chart_templates(const char *folder, const char *name)
{
    autofree char *chart = join(folder, "Chart.yaml");

    return strcmp(name, "templates") == 0 && file_exists(chart);
}

static bool is_ignored(const struct loader *loader, const char *folder, const char *name)
{
    autofree char *real_folder = loader->source.ignored ? realpath(folder, NULL) : NULL;
    autofree char *path = real_folder ? join(real_folder, name) : NULL;

    return path && map_get(loader->source.ignored, str_of(path));
}

static void add_folder(const struct loader *loader, struct entry folder);

/* Links to folders are not followed, since they can form a loop. */
static void add_child(const struct loader *loader, struct entry folder, const char *name)
{
    autofree char *path = join(folder.path, name);
    autofree char *relative = join(folder.relative, name);
    struct entry entry = { path, relative, folder.chart };
    struct stat status;

    if (is_excluded(loader, entry) || is_ignored(loader, folder.path, name))
        return;
    if (lstat(path, &status) < 0) {
        add_problem(loader, entry, PROBLEM_UNREADABLE, strerror(errno));
    } else if (S_ISDIR(status.st_mode)) {
        if (!entry.chart && is_chart_templates(folder.path, name))
            entry.chart = folder.path;
        add_folder(loader, entry);
    } else if (has_manifest_name(name) && stat(path, &status) < 0) {
        autofree char *text = xformat("skipped: %s", strerror(errno));

        add_problem(loader, entry, PROBLEM_SKIPPED, text);
    } else if (has_manifest_name(name) && S_ISREG(status.st_mode)) {
        add_file(loader, entry);
    }
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void add_folder(const struct loader *loader, struct entry folder)
{
    autofree struct dirent **children = NULL;
    int count = scandir(folder.path, &children, is_visible, alphasort);

    if (count < 0)
        add_problem(loader, folder, PROBLEM_UNREADABLE, strerror(errno));
    for (int i = 0; i < count; i++) {
        add_child(loader, folder, children[i]->d_name);
        free(children[i]);
    }
}

int loader_add(struct documents *documents, const struct settings *settings,
               struct load_source source, struct err *err)
{
    bool is_stdin = strcmp(source.path, "-") == 0;
    struct loader loader = { documents, settings, source };
    struct entry root = { source.path, "", NULL };
    struct stat status;

    loader.source.name = is_stdin ? "<stdin>" : text_or(source.name, source.path);
    if (is_stdin) {
        add_standard_input(&loader);
        return 0;
    }
    if (stat(source.path, &status) < 0)
        return err_set(err, "%s: %s", loader.source.name, strerror(errno));
    if (is_excluded(&loader, root))
        return 0;
    report_task("Reading files", 0);
    (S_ISDIR(status.st_mode) ? add_folder : add_file)(&loader, root);
    report_task(NULL, 0);
    return 0;
}

int loader_add_paths(struct documents *documents, const struct settings *settings,
                     const char *const *paths, struct err *err)
{
    for (; *paths; paths++) {
        if (loader_add(documents, settings, (struct load_source){ .path = *paths }, err) < 0)
            return -1;
    }
    return 0;
}
