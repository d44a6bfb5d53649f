/* loop.h: a libuv loop for each test, which must leave nothing open. */
#pragma once
#include <uv.h>

#include "tests/unit/unit.h"

static inline int loop_teardown(void **state UNUSED)
{
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return uv_loop_close(uv_default_loop());
}

#define loop_test(name) cmocka_unit_test_teardown(name, loop_teardown)

#define run_until(condition)                                                                       \
    while (!(condition))                                                                           \
    uv_run(uv_default_loop(), UV_RUN_ONCE)
