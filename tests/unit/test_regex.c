/* The limits and messages of regular expressions, and branch slugs. Agreement with the reference
 * is in tests/templates/patterns.txt. */
#include "support/regex.h"
#include "template/funcs/names.h"
#include "tests/unit/unit.h"

static int match(const char *pattern, const char *subject, struct err *err)
{
    struct regex *regex;

    if (regex_compile(str_of(pattern), &regex, err) < 0)
        return -1;

    int found = regex_matches(regex, str_of(subject), err);
    regex_free(regex);
    return found;
}

static char *repeated(const char *text, size_t count, const char *end)
{
    autobuf out = { 0 };

    while (count-- > 0)
        buf_add_text(&out, text);
    buf_add_text(&out, end);
    return buf_take(&out);
}

TEST(what_re2_lacks_is_refused_by_name)
{
    static const char *const cases[][2] = {
        { "^(?!main)", "regular expression `^(?!main)`: RE2 has no lookaround" },
        { "(?<=a)b", "RE2 has no lookaround" },
        { "(a)\\1", "RE2 has no escape \\1" },
        { "a++", "a quantifier follows another" },
        { "*-prod", "a quantifier has nothing to repeat" },
        { "(*UTF)a", "a quantifier has nothing to repeat" },
        { "(a{100}){11}", "counts come to more than 1000" },
        { "[a", "a [ lacks its ]" },
        { "(a", "a ( lacks its )" },
        { "\\p{Klingon}", "unknown Unicode class \"Klingon\"" },
    };
    struct err err;

    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_fails_with(match(cases[i][0], "", &err), cases[i][1]);
        assert_false(regex_is_valid(str_of(cases[i][0])));
    }
}

TEST(a_script_may_be_named_by_its_code_which_the_reference_refuses)
{
    struct err err;

    assert_int_equal(match("^\\p{Grek}$", "λ", &err), 1);
}

TEST(patterns_that_make_backtracking_explode_get_their_answer)
{
    static const char *const patterns[] = {
        "^(a+)+$", "^([a-z0-9]+-?)*$", "^(a|a)*$", "^(a*)*$", ".*.*.*=", "(a|aa)+b", "a?a?a?a*?b",
    };
    autofree char *subject = repeated("a", 20000, "!");
    struct err err;

    for (size_t i = 0; i < COUNT(patterns); i++)
        assert_int_equal(match(patterns[i], subject, &err), 0);
}

TEST(work_is_bounded)
{
    autofree char *subject = repeated("a", 20000, "!");
    autofree char *huge = repeated("aaaaaaaaaa", 100000, "");
    struct err err;

    assert_fails_with(match("^(a+){500}$", subject, &err),
                      "too much work for a text of 20001 bytes");
    assert_fails_with(match("^a*$", huge, &err), "too much work");

    autofree char *malformed = repeated("\xFF", 2600000, "");
    assert_fails_with(match(".", malformed, &err), "too much work");
}

TEST(a_pattern_past_a_limit_is_an_error_but_not_invalid)
{
    autofree char *closing = repeated(")", 101, "");
    autofree char *deep = repeated("(", 101, closing);
    autofree char *wide = repeated("(?i)\\W", 40, "");
    autofree char *lengthy = repeated("a", 16385, "");
    struct err err;

    assert_fails_with(match(deep, "", &err), "nested more than 100 deep");
    assert_fails_with(match(wide, "", &err), "too many wide classes");
    assert_fails_with(match(lengthy, "", &err), "at most 16384 bytes");
    assert_true(regex_is_valid(str_of(deep)) && regex_is_valid(str_of(wide)) &&
                regex_is_valid(str_of(lengthy)));
}

/* The slugs are those that the reference gave. */
TEST(branch_slugs)
{
    static const char *const cases[][2] = {
        { "feature/JIRA-123_add login", "feature-jira-123-add-login" },
        { " --Fix__the  build-- ", "fix-the-build" },
        { "it’s Tom's \"R&D\" @home", "its-toms-randd-athome" },
        { "a–b—c", "a-b-c" },
        { "Größe/øre/łódź", "grosse-ore-lodz" },
        { "ελληνικά", "ellenika" },
        { "исправление/объект", "ispravlenie-ob-ekt" },
        { "修复/登录一", "xiu-fu-deng-lu" },
        { "しっぱい", "shitsupai" },
        { "수정/로그인", "sujeong-rogeuin" },
        { "🚀launch⏰now", "launch-now" },
        { "___", "" },
        { "a™b€", "abeu" },
        { "dependabot/npm_and_yarn/some-very-long-package-name-1.2.3",
          "dependabot-npm-and-yarn-some-very-long-package" },
        { "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
          "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx" },
        { "yyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyy-z",
          "yyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyy" },
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        autobuf slug = { 0 };

        name_branch_slug(&slug, str_of(cases[i][0]));
        assert_string_equal(buf_text(&slug), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_re2_lacks_is_refused_by_name),
        cmocka_unit_test(a_script_may_be_named_by_its_code_which_the_reference_refuses),
        cmocka_unit_test(patterns_that_make_backtracking_explode_get_their_answer),
        cmocka_unit_test(work_is_bounded),
        cmocka_unit_test(a_pattern_past_a_limit_is_an_error_but_not_invalid),
        cmocka_unit_test(branch_slugs),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
