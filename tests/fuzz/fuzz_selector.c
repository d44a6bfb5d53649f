/* A selector of either form is written as text that reads back as the same selector. */
#include "kube/selector.h"
#include "tests/fuzz/fuzz.h"

static void check_round_trip(struct arena *arena, const struct selector *selector)
{
    json_auto_t *labels = json_pack("{s:s, s:s}", "a", "b", "c", "");
    const struct selector *again;
    autobuf first = { 0 };
    autobuf second = { 0 };
    struct err err;

    selector_write(&first, selector);
    if (selector_from_text(arena, buf_str(&first), &again, &err) < 0)
        abort();
    selector_write(&second, again);
    if (!str_equal(buf_str(&first), buf_str(&second)) ||
        selector_matches_labels(selector, labels) != selector_matches_labels(again, labels))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct str text = { (const char *)data, size };
    const struct selector *selector;
    json_auto_t *json = NULL;
    autoarena arena = { 0 };
    struct err err;

    if (selector_from_text(&arena, text, &selector, &err) == 0)
        check_round_trip(&arena, selector);
    if (json_parse(text, &json, &err) == 0 &&
        selector_from_json(&arena, json, SELECTOR_LABELS, &selector, &err) == 0)
        check_round_trip(&arena, selector);
    return 0;
}
