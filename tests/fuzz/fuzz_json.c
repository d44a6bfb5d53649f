/* Whatever parses is written as JSON that parses to the same text again. */
#include "support/json.h"
#include "tests/fuzz/fuzz.h"

static int rewrite(struct str text, struct buf *out)
{
    json_auto_t *json = NULL;
    struct err err;

    if (json_parse(text, &json, &err) < 0)
        return -1;
    json_write(out, json);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    autobuf first = { 0 };
    autobuf second = { 0 };
    autobuf third = { 0 };

    if (rewrite((struct str){ (const char *)data, size }, &first) < 0)
        return 0;
    /* The first round may change a number's type: -0.0 is written as the integer -0. */
    if (rewrite(buf_str(&first), &second) < 0 || rewrite(buf_str(&second), &third) < 0 ||
        !str_equal(buf_str(&second), buf_str(&third)))
        abort();
    return 0;
}
