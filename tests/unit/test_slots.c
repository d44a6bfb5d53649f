/* Who gets the next request, and how many a batch sends at once. */
#include "controller/pace.h"
#include "controller/slots.h"
#include "support/buf.h"
#include "support/clock.h"
#include "tests/unit/loop.h"

static struct {
    struct slots *slots;
    struct buf order;
} the;

static bool on_slot(void *name)
{
    buf_add_text(&the.order, name);
    return true;
}

static struct waiter waiter(const char *name, bool is_patient)
{
    return (struct waiter){ .fn = on_slot, .arg = (void *)name, .is_patient = is_patient };
}

static void serve_one(void)
{
    size_t served = the.order.len;

    run_until(the.order.len > served);
    slots_release(the.slots);
}

static int teardown(void **state)
{
    slots_close(the.slots);
    buf_free(&the.order);
    return loop_teardown(state);
}

TEST(patient_waiters_yield_but_do_not_starve)
{
    struct waiter busy = waiter("b", false);
    struct waiter patient = waiter("p", true);
    uint64_t started_at = clock_ms();
    size_t patient_turns = 0;

    the.slots = slots_open(uv_default_loop(), 1);
    while (patient_turns < 3) {
        slots_ask(the.slots, &patient);
        slots_ask(the.slots, &busy);
        serve_one();
        patient_turns += str_has_suffix(buf_str(&the.order), STR("p"));
    }
    assert_true(clock_ms() - started_at >= 200);
    slots_withdraw(&busy);
}

TEST(a_hurried_waiter_passes_the_patient_ones)
{
    struct waiter waiters[1000];

    the.slots = slots_open(uv_default_loop(), COUNT(waiters));
    for (size_t i = 0; i < COUNT(waiters); i++) {
        waiters[i] = waiter(i + 1 < COUNT(waiters) ? "p" : "h", true);
        slots_ask(the.slots, &waiters[i]);
    }
    slots_hurry(the.slots, &waiters[COUNT(waiters) - 1]);
    run_until(the.order.len == COUNT(waiters));
    assert_in_range(strcspn(buf_text(&the.order), "h"), 0, COUNT(waiters) / 2);
}

static size_t allowed_after(struct pace *pace, uint64_t took_ms)
{
    for (size_t i = 0; i < 100; i++)
        pace_note_reply(pace, took_ms);
    return pace->allowed;
}

TEST(a_batch_halves_its_requests_while_the_server_queues_them)
{
    struct pace pace = pace_start(16);
    struct pace single = pace_start(1);

    assert_int_equal(allowed_after(&pace, 200), 16);
    assert_int_equal(allowed_after(&pace, 600), 16);
    assert_int_equal(allowed_after(&pace, 601), 8);
    assert_int_equal(allowed_after(&pace, 300), 16);
    assert_int_equal(allowed_after(&single, 0), 1);
    assert_int_equal(allowed_after(&single, 600), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(patient_waiters_yield_but_do_not_starve, teardown),
        cmocka_unit_test_teardown(a_hurried_waiter_passes_the_patient_ones, teardown),
        cmocka_unit_test(a_batch_halves_its_requests_while_the_server_queues_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
