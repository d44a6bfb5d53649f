#include "tests/unit/unit.h"

#include "inputs/git/output.h"
#include "inputs/git/pathspec.h"
#include "inputs/git/revision.h"
#include "inputs/git/url.h"

TEST(wildcards_follow_their_dialect)
{
    static const struct {
        const char *pattern;
        const char *text;
        unsigned flags;
        bool matches;
    } cases[] = {
        { "apps/*", "apps/web", GLOB_GO, true },
        { "apps/*", "apps/web/base", GLOB_GO, false },
        { "apps/**", "apps/web/base", GLOB_GO, false },
        { "a?b", "a/b", GLOB_GO, false },
        { "a[^x]b", "a/b", GLOB_GO, true },
        { "caf?", "café", GLOB_GO, true },
        { "[!a]", "b", GLOB_GO, false },
        { "[!a]", "!", GLOB_GO, true },
        { "\\*", "*", GLOB_GO, true },
        { "[c-a]", "c", GLOB_GO, false },
        { "apps/*/base", "apps/web/", GLOB_GO | GLOB_OPEN_END, true },
        { "apps/*", "apps/web/", GLOB_GO | GLOB_OPEN_END, false },
        { "[!a]", "b", 0, true },
        { "[a-]", "-", 0, true },
        { "caf?", "café", GLOB_GIT, false },
        { "[]a]", "]", GLOB_GIT, true },
        { "[[:digit:]x]", "7", GLOB_GIT, true },
        { "[[:nothing:]]", "n", GLOB_GIT, false },
        { "*.json", "a/b.json", GLOB_GIT | GLOB_CROSS_SLASH, true },
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        if (glob_match(str_of(cases[i].pattern), str_of(cases[i].text), cases[i].flags) !=
            cases[i].matches)
            fail_msg("%s against %s", cases[i].pattern, cases[i].text);
}

TEST(many_stars_take_little_time)
{
    autobuf pattern = { 0 };
    autobuf text = { 0 };

    for (int i = 0; i < 500; i++) {
        buf_add_text(&pattern, "*a");
        buf_add_text(&text, "aaa");
    }
    buf_add_char(&pattern, 'b');
    assert_false(glob_match(buf_str(&pattern), buf_str(&text), GLOB_CROSS_SLASH));
}

TEST(malformed_patterns_are_explained)
{
    autoarena arena = { 0 };
    const struct str *found;
    struct pathspec spec;
    size_t count;
    struct err err;

    assert_fails_with(glob_check(STR("apps/[a"), GLOB_GO, &err), "the [ at offset 5");
    assert_fails_with(glob_check(STR("[a-]"), GLOB_GO, &err), "character class");
    assert_fails_with(glob_check(STR("a\\"), GLOB_GO, &err), "backslash");
    assert_fails_with(glob_expand(&arena, STR("{a,b"), 0, &found, &count, &err), "pair up");
    assert_fails_with(glob_expand(&arena, STR("a}"), 0, &found, &count, &err), "pair up");
    assert_fails_with(
        glob_expand(&arena, STR("{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}"), 0, &found, &count, &err),
        "over 1024");
    assert_fails_with(pathspec_parse(&arena, STR(":(attr:x)a"), &spec, &err), "\"attr:x\"");
    assert_fails_with(pathspec_parse(&arena, STR("a/../.."), &spec, &err), "out of the repository");
    assert_fails_with(pathspec_parse(&arena, STR("/a"), &spec, &err), "leading /");
}

TEST(urls_lose_their_credentials)
{
    static const char *const cases[][3] = {
        /* given, public, normalised */
        { " https://Git.example.com/A.git\n", "https://Git.example.com/A.git",
          "https://git.example.com/a" },
        { "https://me:p@ss@host:8443/a", "https://host:8443/a", "https://me:p@ss@host:8443/a" },
        { "git@host:org/a.git", "git@host:org/a.git", "git@host/org/a" },
        { "ssh://git:pass@host:22/org/a", "ssh://git@host:22/org/a", "git:pass@host:22/org/a" },
        { "ssh://git@[::1]:22/a", "ssh://git@[::1]:22/a", "git@[::1]:22/a" },
        { "/srv/a:b.git", "/srv/a:b.git", "/srv/a:b" },
    };
    struct git_url url;
    struct err err;

    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_succeeds(git_url_parse(str_of(cases[i][0]), &url, &err));
        autofree char *public = git_url_public(&url);
        autofree char *normal = git_url_normalize(str_of(cases[i][0]));
        assert_string_equal(public, cases[i][1]);
        assert_string_equal(normal, cases[i][2]);
    }
}

TEST(urls_that_git_would_misread_are_refused)
{
    static const char *const cases[] = {
        "",           "--upload-pack=x", "ext::command",  "ftp://host/a",       "ssh://-oX/a",
        "-oX@host:a", "https:///a",      "https://a b/c", "https://host:port/", "https://host/a\nb",
    };
    struct git_url url;
    struct err err;

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails_with(git_url_parse(str_of(cases[i]), &url, &err), "URL");
}

TEST(a_relative_submodule_stays_on_its_server)
{
    static const char *const cases[][3] = {
        { "https://host/org/a.git", "../b.git", "https://host/org/b.git" },
        { "https://host/org/a/", "./b", "https://host/org/a/b" },
        { "https://host/a", "../../../other/b", "https://host/other/b" },
        { "git@host:org/a.git", "../../team/b.git", "git@host:team/b.git" },
        { "git@host:a.git", "https://other/b", "https://other/b" },
    };
    struct git_url url;
    struct err err;

    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_succeeds(git_url_parse(str_of(cases[i][0]), &url, &err));
        autofree char *resolved = git_url_resolve(&url, str_of(cases[i][1]));
        assert_string_equal(resolved, cases[i][2]);
    }
}

/* The ID of each ref is its index, in 40 digits. */
static json_t *list_refs(struct arena *arena, const char *const *names, size_t count)
{
    CLEANUP(git_entries_free) struct git_entries refs = { 0 };

    for (size_t i = 0; i < count; i++) {
        struct git_entry ref = { GIT_REF, arena_format(arena, "%040zu", i), str_of(names[i]) };
        VECTOR_PUSH(&refs, ref);
    }
    return git_listing_build(&refs);
}

TEST(revisions_resolve_in_order)
{
    static const char *const names[] = {
        "refs/tags/v1.9.0",    "refs/tags/v1.10.0", "refs/tags/v2.0.0-rc.1", "HEAD",
        "refs/heads/both",     "refs/tags/both",    "refs/heads/3.x",        "refs/heads/1.x",
        "refs/heads/deadbeef",
    };
    static const char *const cases[][2] = {
        { "", "HEAD" },
        { "1.x", "refs/tags/v1.10.0" },
        { "*", "refs/tags/v1.10.0" },
        { ">=2.0.0-0", "refs/tags/v2.0.0-rc.1" },
        { "3.x", "refs/heads/3.x" },
        { "both", "refs/tags/both" },
        { "refs/heads/both", "refs/heads/both" },
        { "deadbeef", "refs/heads/deadbeef" },
    };
    autoarena arena = { 0 };
    json_auto_t *refs = list_refs(&arena, names, COUNT(names));
    struct str id;
    int64_t index;
    struct err err;

    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_succeeds(git_revision_resolve(json_str(refs), str_of(cases[i][0]), &id, &err));
        assert_true(str_to_int(id, &index));
        assert_string_equal(names[index], cases[i][1]);
    }
    assert_fails_with(git_revision_resolve(json_str(refs), STR("1.9"), &id, &err), "no such");
    assert_fails_with(git_revision_resolve(json_str(refs), STR("^4"), &id, &err), "satisfies");
    assert_fails_with(git_revision_resolve(json_str(refs), STR("abcdef"), &id, &err), "no such");
}

TEST(paths_that_git_would_not_check_out_are_refused)
{
    static const char *const paths[] = { "../a", "a//b", "a/.GIT/config", "./a" };
    struct git_entry entry;
    struct err err;

    for (size_t i = 0; i < COUNT(paths); i++) {
        autofree char *line = xformat("100644 blob %040d\t%s", 1, paths[i]);
        assert_fails_with(git_entry_parse(str_of(line), &entry, &err), "refuse to check out");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wildcards_follow_their_dialect),
        cmocka_unit_test(many_stars_take_little_time),
        cmocka_unit_test(malformed_patterns_are_explained),
        cmocka_unit_test(urls_lose_their_credentials),
        cmocka_unit_test(urls_that_git_would_misread_are_refused),
        cmocka_unit_test(a_relative_submodule_stays_on_its_server),
        cmocka_unit_test(revisions_resolve_in_order),
        cmocka_unit_test(paths_that_git_would_not_check_out_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
