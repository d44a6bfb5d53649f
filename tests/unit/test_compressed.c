/* A compressed text gives back what went in, whatever it was compressed against. */
#include "support/compressed.h"
#include "tests/unit/unit.h"

#define SPEC(cluster)                                                                              \
    STR("{\"destination\":{\"namespace\":\"shop\",\"server\":\"https://" cluster ".example\"},"    \
        "\"project\":\"default\",\"source\":{\"path\":\"charts/shop\",\"repoURL\":"                \
        "\"https://git.example/platform/charts.git\",\"targetRevision\":\"main\"}}")

static void assert_holds(const struct compressed *compressed, struct str text)
{
    autobuf scratch = { 0 };
    struct str found = compressed_str(compressed, &scratch);

    assert_int_equal(compressed_len(compressed), text.len);
    assert_true(str_equal(found, text));
    assert_int_equal(found.ptr[found.len], '\0');
}

TEST(a_similar_text_is_small_and_outlives_its_dictionary)
{
    struct compressed *first = compressed_of(SPEC("one"), NULL);
    struct compressed *second = compressed_of(SPEC("two"), first);
    struct compressed *third = compressed_of(SPEC("three"), second);

    assert_in_range(second->stored_len, 1, second->len / 4);
    assert_ptr_equal(third->dictionary, first);
    compressed_unref(first);
    compressed_unref(second);
    assert_holds(third, SPEC("three"));
    compressed_unref(third);
}

TEST(equal_texts_are_one_however_they_were_stored)
{
    struct compressed *other = compressed_of(SPEC("one"), NULL);
    struct compressed *slot = compressed_of(SPEC("two"), other);
    struct compressed *same = compressed_of(SPEC("two"), NULL);

    assert_ptr_equal(slot, same);
    assert_false(compressed_update(&slot, SPEC("two"), NULL));
    assert_true(compressed_update(&slot, SPEC("one"), slot));
    assert_ptr_equal(slot, other);
    assert_true(compressed_update(&slot, STR(""), slot));
    assert_null(slot);
    assert_false(compressed_update(&slot, STR(""), NULL));
    assert_holds(slot, STR(""));
    compressed_unref(same);
    compressed_unref(other);
}

TEST(a_short_text_keeps_no_long_one_alive)
{
    autobuf repeated = { 0 };

    for (int i = 0; i < 3; i++)
        buf_add(&repeated, SPEC("one"));

    struct compressed *longer = compressed_of(buf_str(&repeated), NULL);
    struct compressed *shorter = compressed_of(SPEC("one"), longer);
    assert_null(shorter->dictionary);
    compressed_unref(longer);
    compressed_unref(shorter);
}

static uint32_t next_random(uint32_t *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return *seed >> 8;
}

/* The lengths pass 64 KiB, which is as far back as LZ4 looks. */
TEST(random_edits_of_random_bytes_come_back_whole)
{
    static char bytes[1 << 18];
    struct compressed *slot = NULL;
    size_t with_dictionary = 0;
    uint32_t seed = 1;

    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] = (char)next_random(&seed);
    for (size_t length = 1; length < sizeof(bytes) / 2; length += length / 16 + 1) {
        for (int round = 0; round < 4; round++) {
            struct str text = { bytes + next_random(&seed) % 8, length };

            bytes[next_random(&seed) % length] ^= 1;
            compressed_update(&slot, text, slot);
            assert_holds(slot, text);
            with_dictionary += slot->dictionary != NULL;
        }
    }
    assert_true(with_dictionary > 100);
    compressed_unref(slot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_similar_text_is_small_and_outlives_its_dictionary),
        cmocka_unit_test(equal_texts_are_one_however_they_were_stored),
        cmocka_unit_test(a_short_text_keeps_no_long_one_alive),
        cmocka_unit_test(random_edits_of_random_bytes_come_back_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
