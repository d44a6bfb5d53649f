/* unit.h: cmocka, and the checks that many unit tests share. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/json.h"

#define TEST(name) static void name(void **state UNUSED)

/* `call` uses a `struct err err` in scope. */
#define assert_succeeds(call)                                                                      \
    do {                                                                                           \
        if ((call) < 0) {                                                                          \
            fail_msg("%s", err.text);                                                              \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_fails_with(call, part)                                                              \
    do {                                                                                           \
        assert_int_equal((call), -1);                                                              \
        if (!strstr(err.text, (part)))                                                             \
            fail_msg("\"%s\" lacks \"%s\"", err.text, (part));                                     \
    } while (0)

/* A new tree from JSON written with ' for ". */
static inline json_t *json_literal(const char *text)
{
    autofree char *quoted = xstrdup(text);
    struct err err;
    json_t *json = NULL;

    for (char *c = quoted; (c = strchr(c, '\'')) != NULL;)
        *c = '"';
    assert_succeeds(json_parse(str_of(quoted), &json, &err));
    return json;
}

#define assert_json(actual, literal)                                                               \
    do {                                                                                           \
        json_auto_t *expected_ = json_literal(literal);                                            \
        autobuf got_ = { 0 };                                                                      \
        autobuf want_ = { 0 };                                                                     \
        json_write(&got_, (actual));                                                               \
        json_write(&want_, expected_);                                                             \
        assert_string_equal(buf_text(&got_), buf_text(&want_));                                    \
    } while (0)
