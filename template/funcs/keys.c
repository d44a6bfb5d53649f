#include "template/funcs/keys.h"

#include <openssl/dsa.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#define MAX_KEY_BITS 8192
#define MAX_KEY_DER_BYTES 5120 /* what such an RSA key needs */
#define READ_STEPS (TMPL_MAX_STEPS / 500)

int openssl_fail(struct tmpl_call *call, const char *what)
{
    ERR_clear_error();
    return err_set(call->err, "%s", what);
}

static void on_free_key(void *key)
{
    EVP_PKEY_free(key);
}

static void on_free_certificate(void *certificate)
{
    X509_free(certificate);
}

/* Hands `object` to the arena, or fails with `error` if it is NULL. */
static void *keep(struct tmpl_call *call, void *object, void (*release)(void *), const char *error)
{
    if (object)
        arena_defer(call->arena, release, object);
    else
        openssl_fail(call, error);
    return object;
}

/* The search for primes takes seconds, and must end when its pass is cancelled. */
static int on_progress(EVP_PKEY_CTX *context)
{
    return tmpl_charge(EVP_PKEY_CTX_get_app_data(context), 0) == 0;
}

static EVP_PKEY_CTX *cancellable_context(struct tmpl_call *call, int type)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_id(type, NULL);

    if (context) {
        EVP_PKEY_CTX_set_app_data(context, call);
        EVP_PKEY_CTX_set_cb(context, on_progress);
    }
    return context;
}

static EVP_PKEY *generate_rsa(struct tmpl_call *call, int bits)
{
    EVP_PKEY_CTX *context = cancellable_context(call, EVP_PKEY_RSA);
    EVP_PKEY *key = NULL;

    if (context && EVP_PKEY_keygen_init(context) > 0 &&
        EVP_PKEY_CTX_set_rsa_keygen_bits(context, bits) > 0)
        EVP_PKEY_keygen(context, &key);
    EVP_PKEY_CTX_free(context);
    return key;
}

static EVP_PKEY *generate_dsa(struct tmpl_call *call)
{
    EVP_PKEY_CTX *context = cancellable_context(call, EVP_PKEY_DSA);
    EVP_PKEY *parameters = NULL;
    EVP_PKEY *key = NULL;

    if (context && EVP_PKEY_paramgen_init(context) > 0 &&
        EVP_PKEY_CTX_set_dsa_paramgen_bits(context, 2048) > 0 &&
        EVP_PKEY_CTX_set_dsa_paramgen_q_bits(context, 256) > 0)
        EVP_PKEY_paramgen(context, &parameters);
    EVP_PKEY_CTX_free(context);

    context = parameters ? EVP_PKEY_CTX_new(parameters, NULL) : NULL;
    if (context && EVP_PKEY_keygen_init(context) > 0)
        EVP_PKEY_keygen(context, &key);
    EVP_PKEY_CTX_free(context);
    EVP_PKEY_free(parameters);
    return key;
}

static EVP_PKEY *generate(struct tmpl_call *call, enum key_kind kind)
{
    switch (kind) {
    case KEY_DSA:
        return generate_dsa(call);
    case KEY_ECDSA:
        return EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    case KEY_ED25519:
        return EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    default:
        return generate_rsa(call, kind == KEY_RSA_4096 ? 4096 : 2048);
    }
}

EVP_PKEY *key_generate(struct tmpl_call *call, enum key_kind kind)
{
    /* How many of them use up a run. At their true cost, a single RSA key would. */
    static const size_t per_run[] = {
        [KEY_RSA_2048] = 20, [KEY_RSA_4096] = 5,  [KEY_DSA] = 5,
        [KEY_ECDSA] = 500,   [KEY_ED25519] = 500,
    };

    if (tmpl_charge(call, TMPL_MAX_STEPS / per_run[kind]) < 0)
        return NULL;

    EVP_PKEY *key = generate(call, kind);
    if (!key && tmpl_charge(call, 0) < 0) {
        ERR_clear_error();
        return NULL;
    }
    return keep(call, key, on_free_key, "OpenSSL cannot make this kind of key");
}

/* The first block of a PEM text. */
struct pem {
    char *type;
    char *headers;
    unsigned char *der;
    long size;
};

static void pem_free(struct pem *pem)
{
    OPENSSL_free(pem->type);
    OPENSSL_free(pem->headers);
    OPENSSL_free(pem->der);
}

static bool pem_read(struct str text, struct pem *pem)
{
    BIO *bio = BIO_new_mem_buf(text.ptr, (int)text.len);
    bool found = bio && PEM_read_bio(bio, &pem->type, &pem->headers, &pem->der, &pem->size);

    BIO_free(bio);
    return found;
}

static EVP_PKEY *decode_key(const struct pem *pem)
{
    static const struct {
        const char *pem_type;
        int type;
    } own_formats[] = {
        { PEM_STRING_RSA, EVP_PKEY_RSA },
        { PEM_STRING_ECPRIVATEKEY, EVP_PKEY_EC },
        { PEM_STRING_DSA, EVP_PKEY_DSA },
    };
    const unsigned char *der = pem->der;

    for (size_t i = 0; i < COUNT(own_formats); i++) {
        if (strcmp(pem->type, own_formats[i].pem_type) == 0)
            return d2i_PrivateKey(own_formats[i].type, NULL, &der, pem->size);
    }
    if (strcmp(pem->type, PEM_STRING_PKCS8INF) != 0)
        return NULL;

    PKCS8_PRIV_KEY_INFO *info = d2i_PKCS8_PRIV_KEY_INFO(NULL, &der, pem->size);
    EVP_PKEY *key = info ? EVP_PKCS82PKEY(info) : NULL;
    PKCS8_PRIV_KEY_INFO_free(info);
    return key;
}

EVP_PKEY *key_read(struct tmpl_call *call, struct str text)
{
    CLEANUP(pem_free) struct pem pem = { 0 };
    EVP_PKEY *key = NULL;

    if (pem_read(text, &pem) && pem.size <= MAX_KEY_DER_BYTES) {
        /* This pays for signing with it too. */
        if (tmpl_charge(call, READ_STEPS + (size_t)(pem.size * pem.size / 8)) < 0)
            return NULL;
        key = decode_key(&pem);
    }
    if (key && EVP_PKEY_get_bits(key) > MAX_KEY_BITS)
        EVP_PKEY_free(STEAL(key));
    return keep(call, key, on_free_key,
                "the key is not an unencrypted PEM private key of at most 8192 bits");
}

X509 *certificate_read(struct tmpl_call *call, struct str text)
{
    CLEANUP(pem_free) struct pem pem = { 0 };

    if (tmpl_charge(call, READ_STEPS + text.len) < 0)
        return NULL;

    const unsigned char *der = pem_read(text, &pem) ? pem.der : NULL;
    return keep(call, der ? d2i_X509(NULL, &der, pem.size) : NULL, on_free_certificate,
                "the certificate is not in PEM form");
}

X509 *certificate_create(struct tmpl_call *call)
{
    return keep(call, X509_new(), on_free_certificate, "out of memory");
}

/* Frees `bio`. */
static struct value take_text(struct tmpl_call *call, BIO *bio)
{
    char *data = NULL;
    long size = BIO_get_mem_data(bio, &data);
    struct value text = value_string_copy(call->arena, (struct str){ data, (size_t)MAX(size, 0) });

    BIO_free(bio);
    return text;
}

struct value key_write(struct tmpl_call *call, EVP_PKEY *key)
{
    BIO *bio = BIO_new(BIO_s_mem());

    if (EVP_PKEY_is_a(key, "ED25519"))
        PEM_write_bio_PrivateKey(bio, key, NULL, NULL, 0, NULL, NULL);
    else
        PEM_write_bio_PrivateKey_traditional(bio, key, NULL, NULL, 0, NULL, NULL);
    return take_text(call, bio);
}

struct value certificate_write(struct tmpl_call *call, X509 *certificate)
{
    BIO *bio = BIO_new(BIO_s_mem());

    PEM_write_bio_X509(bio, certificate);
    return take_text(call, bio);
}
