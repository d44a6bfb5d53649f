/* The functions whose results are random, so that none can be recorded, and the cost of those that
 * are expensive. */
#include <crypt.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "template/funcs/funcs.h"
#include "tests/unit/unit.h"

#define FEW_STEPS 500000

static int render_within(size_t steps, const char *source, struct buf *out, struct err *err)
{
    autoarena arena = { 0 };
    struct tmpl_run run = { .arena = &arena, .spent.steps = TMPL_MAX_STEPS - steps };
    const struct tmpl *tmpl;

    if (tmpl_parse(&arena, str_of(source), funcs_lookup, &tmpl, err) < 0)
        return -1;
    return tmpl_execute(tmpl, &run, value_nil(), out, err);
}

static int render(const char *source, struct buf *out, struct err *err)
{
    return render_within(TMPL_MAX_STEPS, source, out, err);
}

static void assert_refused(const char *source, const char *message)
{
    autobuf text = { 0 };
    struct err err;

    assert_fails_with(render(source, &text, &err), message);
}

TEST(a_bcrypt_hash_verifies)
{
    autofree struct crypt_data *scratch = xcalloc(1, sizeof(*scratch));
    autobuf line = { 0 };
    struct err err;

    assert_succeeds(render("{{ htpasswd `ops` `pässword` }}", &line, &err));
    assert_true(str_has_prefix(buf_str(&line), STR("ops:$2a$10$")));

    const char *hash = buf_text(&line) + strlen("ops:");
    assert_string_equal(crypt_r("pässword", hash, scratch), hash);
    assert_refused("{{ bcrypt \"a\\x00b\" }}", "NUL");
    assert_refused("{{ htpasswd `ops` \"a\\x00b\" }}", "NUL");
}

TEST(a_signed_certificate_verifies_against_its_authority)
{
    autobuf text = { 0 };
    struct err err;

    assert_succeeds(
        render("{{ $ca := genCAWithKey `root` 30 (genPrivateKey `ecdsa`) }}"
               "{{ $leaf := genSignedCert `web` (list `10.0.0.1` `::1`) (list `web.test`) 7 $ca }}"
               "{{ $ca.Cert }}{{ $leaf.Cert }}{{ $leaf.Key }}",
               &text, &err));

    BIO *bio = BIO_new_mem_buf(text.data, (int)text.len);
    X509 *authority = PEM_read_bio_X509(bio, NULL, NULL, NULL);
    X509 *leaf = PEM_read_bio_X509(bio, NULL, NULL, NULL);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(bio, NULL, NULL, NULL);
    X509_STORE *store = X509_STORE_new();
    X509_STORE_CTX *context = X509_STORE_CTX_new();
    int days;
    int seconds;

    X509_STORE_add_cert(store, authority);
    X509_STORE_CTX_init(context, store, leaf, NULL);
    X509_STORE_CTX_set_purpose(context, X509_PURPOSE_SSL_SERVER);
    assert_int_equal(X509_verify_cert(context), 1);
    assert_int_equal(X509_check_host(leaf, "web.test", 0, 0, NULL), 1);
    assert_int_equal(X509_check_ip_asc(leaf, "10.0.0.1", 0), 1);
    assert_int_equal(X509_check_ip_asc(leaf, "::1", 0), 1);
    assert_int_equal(X509_check_ca(leaf), 0);
    assert_int_equal(X509_check_private_key(leaf, key), 1);
    assert_int_equal(EVP_PKEY_get_bits(key), 2048);
    ASN1_TIME_diff(&days, &seconds, X509_get0_notBefore(leaf), X509_get0_notAfter(leaf));
    assert_int_equal(days, 7);

    X509_STORE_CTX_free(context);
    X509_STORE_free(store);
    EVP_PKEY_free(key);
    X509_free(leaf);
    X509_free(authority);
    BIO_free(bio);
}

TEST(expensive_work_counts_against_the_run)
{
    static const char *const calls[] = {
        "genPrivateKey `ed25519`",
        "bcrypt `a`",
        "regexMatch `^(a+){5}$` `aaaaaaaaaaaaaaaaaaaa!`",
        ("fromYaml `{k: &a [0,0,0,0,0,0,0,0], k: &b [*a,*a,*a,*a,*a,*a,*a,*a],"
         " k: &c [*b,*b,*b,*b,*b,*b,*b,*b], k: [*c,*c,*c,*c,*c,*c,*c,*c], k: 0}`"),
    };

    for (size_t i = 0; i < COUNT(calls); i++) {
        autofree char *once = xformat("{{ $_ := %s }}", calls[i]);
        autofree char *loop = xformat("{{ range 100 }}%s{{ end }}", once);
        autobuf text = { 0 };
        struct err err;

        assert_succeeds(render_within(FEW_STEPS, once, &text, &err));
        assert_fails_with(render_within(FEW_STEPS, loop, &text, &err), "steps");
    }
}

TEST(huge_results_are_refused_before_they_are_made)
{
    assert_refused("{{ randAlpha 1000000000000 }}", "memory");
    assert_refused("{{ randAlpha 10000000 }}", "steps");
    assert_refused("{{ randBytes 1000000000 }}", "memory");
    assert_refused("{{ regexReplaceAllLiteral `` (repeat 1000 `a`) (repeat 1000000 `b`) }}",
                   "memory");
    assert_refused("{{ fromYaml (repeat 5000000 `a`) }}", "memory");
}

TEST(numbers_that_wrap_around_in_the_reference_are_refused)
{
    assert_refused("{{ date `2006` 9223372036854775807 }}", "2^62 seconds");
    assert_refused("{{ now.AddDate 9223372036854775807 0 0 }}", "32 bits");
    assert_refused("{{ genCAWithKey `ca` 200000 (genPrivateKey `ed25519`) }}", "106751 days");
    assert_refused("{{ semverCompare (repeat 2049 `1 `) `1` }}", "at most 4096 bytes");
}

TEST(a_fault_does_not_repeat_a_secret)
{
    static const char *const sources[] = {
        "{{ urlParse `https://user:hunter2 @host` }}",
        "{{ urlParse `https://user:hunter2/x@host` }}",
        "{{ fromYaml `password: *hunter2` }}",
        "{{ decryptAES `hunter2` `hunter2` }}",
        "{{ genCAWithKey `ca` 1 `hunter2` }}",
    };

    for (size_t i = 0; i < COUNT(sources); i++) {
        autobuf text = { 0 };
        struct err err;

        assert_int_equal(render(sources[i], &text, &err), -1);
        assert_null(strstr(err.text, "hunter2"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bcrypt_hash_verifies),
        cmocka_unit_test(a_signed_certificate_verifies_against_its_authority),
        cmocka_unit_test(expensive_work_counts_against_the_run),
        cmocka_unit_test(huge_results_are_refused_before_they_are_made),
        cmocka_unit_test(numbers_that_wrap_around_in_the_reference_are_refused),
        cmocka_unit_test(a_fault_does_not_repeat_a_secret),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
