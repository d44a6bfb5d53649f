#include "kube/label.h"
#include "kube/selector.h"
#include "tests/unit/unit.h"

TEST(the_text_form_matches_as_kubernetes_does)
{
    static const struct {
        const char *text;
        bool matches;
    } cases[] = {
        { "", true },
        { "env=prod", true },
        { " env == prod , example.com/tier ", true },
        { "env=dev", false },
        { "env!=prod", false },
        { "absent!=prod", true },
        { "empty=", true },
        { "absent=", false },
        { "env in (dev, prod)", true },
        { "env notin (dev,prod)", false },
        { "absent notin (dev),empty in (,a)", true },
        { "!absent", true },
        { "!empty", false },
        { "env,absent", false },
    };
    json_auto_t *labels = json_literal("{'env': 'prod', 'example.com/tier': 'a', 'empty': ''}");
    const struct selector *selector;
    autoarena arena = { 0 };
    struct err err;

    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_succeeds(selector_from_text(&arena, str_of(cases[i].text), &selector, &err));
        if (selector_matches_labels(selector, labels) != cases[i].matches)
            fail_msg("\"%s\"", cases[i].text);
    }
}

TEST(malformed_text_is_refused)
{
    static const char *const cases[][2] = {
        { "a=b,", "not a label key" },    { "a b", "expected a comma before \"b\"" },
        { "a in b", "in parentheses" },   { "a in (b", "in parentheses" },
        { "a=b/c", "not a label value" }, { "!a=b", "expected a comma" },
    };
    const struct selector *selector;
    autoarena arena = { 0 };
    struct err err;

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails_with(selector_from_text(&arena, str_of(cases[i][0]), &selector, &err),
                          cases[i][1]);
}

TEST(the_json_form_is_written_as_a_query)
{
    json_auto_t *json = json_literal("{'matchLabels': {'b': '', 'a': '1'}, 'matchExpressions': ["
                                     "{'key': 'c', 'operator': 'NotIn', 'values': ['x', 'y']},"
                                     "{'key': 'd', 'operator': 'NotIn', 'values': ['x']},"
                                     "{'key': 'e', 'operator': 'Exists'},"
                                     "{'key': 'f', 'operator': 'DoesNotExist', 'values': []}]}");
    const struct selector *selector;
    autoarena arena = { 0 };
    autobuf text = { 0 };
    struct err err;

    assert_succeeds(selector_from_json(&arena, json, SELECTOR_LABELS, &selector, &err));
    selector_write(&text, selector);
    assert_string_equal(buf_text(&text), "a=1,b=,c notin (x,y),d!=x,e,!f");
}

TEST(json_of_the_wrong_type_is_located)
{
    static const char *const cases[][2] = {
        { "[]", "expected an object, found a list" },
        { "{'matchLabels': []}", "matchLabels: expected an object" },
        { "{'matchLabels': {'a': true}}", "matchLabels.a: expected a string" },
        { "{'matchExpressions': {}}", "matchExpressions: expected a list" },
        { "{'matchExpressions': [{'key': 'a', 'operator': 'In', 'values': ['b', 1]}]}",
          "matchExpressions[0]: values[1]: expected a string" },
    };
    const struct selector *selector;
    autoarena arena = { 0 };
    struct err err;

    for (size_t i = 0; i < COUNT(cases); i++) {
        json_auto_t *json = json_literal(cases[i][0]);

        assert_fails_with(selector_from_json(&arena, json, SELECTOR_ANY_VALUE, &selector, &err),
                          cases[i][1]);
    }
}

TEST(label_keys_have_a_name_and_perhaps_a_prefix)
{
    static const char *const wrong[] = { "",       "/a",   "a/", "a/b/c", "A.com/a",
                                         "a..b/c", "a-/b", "-a", "a.",    "a b" };
    char longest[65] = { 0 };
    struct err err;

    assert_succeeds(label_check_key(STR("a-1.example.com/A_b.c-9"), &err));
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_fails_with(label_check_key(str_of(wrong[i]), &err), "not a label key");
    memset(longest, 'a', 63);
    assert_succeeds(label_check_key(str_of(longest), &err));
    longest[63] = 'a';
    assert_fails_with(label_check_value(str_of(longest), &err), "not a label value");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_form_matches_as_kubernetes_does),
        cmocka_unit_test(malformed_text_is_refused),
        cmocka_unit_test(the_json_form_is_written_as_a_query),
        cmocka_unit_test(json_of_the_wrong_type_is_located),
        cmocka_unit_test(label_keys_have_a_name_and_perhaps_a_prefix),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
