#include <limits.h>

#include "support/backoff.h"
#include "tests/unit/unit.h"

TEST(pauses_double_up_to_the_longest)
{
    assert_int_equal(backoff_ms(0, 100, 1000), 100);
    assert_int_equal(backoff_ms(3, 100, 1000), 800);
    assert_int_equal(backoff_ms(4, 100, 1000), 1000);
}

TEST(no_count_of_failures_shortens_the_pause)
{
    assert_int_equal(backoff_ms(62, 100, 1000), 1000);
    assert_int_equal(backoff_ms(64, 100, 1000), 1000);
    assert_int_equal(backoff_ms(UINT_MAX, 100, 1000), 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pauses_double_up_to_the_longest),
        cmocka_unit_test(no_count_of_failures_shortens_the_pause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
