/* The input is a pattern, a newline and a path. A match is never lost by looking only below a
 * pattern's prefix, or only into directories that might hold one. */
#include "inputs/git/pathspec.h"
#include "inputs/git/url.h"
#include "tests/fuzz/fuzz.h"

static void check_wildcards(struct str pattern, struct str path, unsigned flags)
{
    struct str start = str_slice(path, 0, (size_t)(str_find(path, STR("/")) + 1));

    if (glob_match(pattern, path, flags) && !glob_match(pattern, start, flags | GLOB_OPEN_END))
        abort();
}

static void check_braces(struct arena *arena, struct str pattern)
{
    const struct str *alternatives;
    size_t count;
    struct err err;

    if (glob_expand(arena, pattern, GLOB_DOUBLESTAR, &alternatives, &count, &err) < 0)
        return;
    for (size_t i = 0; i < count; i++)
        if (alternatives[i].len > pattern.len)
            abort();
}

static void check_pathspec(struct arena *arena, struct str pattern, struct str path)
{
    struct pathspec spec;
    struct err err;

    if (pathspec_parse(arena, pattern, &spec, &err) == 0 && pathspec_matches(&spec, path) &&
        !str_has_prefix(path, pathspec_prefix(&spec)))
        abort();
}

/* Taken as a URL and a submodule's path below it, the two never name another server. */
static void check_url(struct str text, struct str path)
{
    autofree char *normal = git_url_normalize(text);
    autofree char *relative = xformat("../%.*s", STR_ARG(path));
    struct git_url parent;
    struct git_url child;
    struct err err;

    if (strlen(normal) > text.len)
        abort();
    if (git_url_parse(text, &parent, &err) < 0 || parent.scheme == GIT_LOCAL)
        return;
    autofree char *resolved = git_url_resolve(&parent, str_of(relative));
    if (git_url_parse(str_of(resolved), &child, &err) == 0 && !git_url_same_server(&parent, &child))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str path = { (const char *)data, MIN(size, GLOB_MAX_LENGTH) };
    autoarena arena = { 0 };
    struct str pattern;

    if (!str_split(&path, '\n', &pattern) || !path.ptr)
        return 0;
    check_wildcards(pattern, path, 0);
    check_wildcards(pattern, path, GLOB_GO);
    check_braces(&arena, pattern);
    check_pathspec(&arena, pattern, path);
    check_url(pattern, path);
    return 0;
}
