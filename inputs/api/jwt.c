#include "inputs/api/jwt.h"

#include <limits.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "support/base64.h"

/* Without this, OpenSSL would ask the terminal for the password of an encrypted key. */
static int refuse_password(char *out UNUSED, int size UNUSED, int writing UNUSED, void *arg UNUSED)
{
    return -1;
}

static EVP_PKEY *read_key(struct str pem)
{
    if (pem.len == 0 || pem.len > INT_MAX)
        return NULL;
    BIO *source = BIO_new_mem_buf(pem.ptr, (int)pem.len);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(source, NULL, refuse_password, NULL);
    BIO_free(source);
    return key;
}

static bool sign(EVP_PKEY *key, struct str message, struct buf *signature)
{
    size_t size = (size_t)EVP_PKEY_size(key);
    unsigned char *bytes = (unsigned char *)buf_reserve(signature, size);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool signed_it =
        context && EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestSign(context, bytes, &size, (const unsigned char *)message.ptr, message.len) == 1;

    EVP_MD_CTX_free(context);
    if (signed_it)
        buf_advance(signature, size);
    return signed_it;
}

static void add_part(struct buf *out, const json_t *part)
{
    autobuf text = { 0 };
    json_write(&text, part);
    base64_encode_url(out, buf_str(&text));
}

int jwt_sign(struct buf *out, const json_t *claims, struct str private_key, const char *key_id,
             struct err *err)
{
    json_auto_t *header = json_pack("{ss ss ss*}", "alg", "RS256", "typ", "JWT", "kid", key_id);
    if (!header)
        return err_set(err, "the key's id is not valid UTF-8");

    autobuf message = { 0 };
    add_part(&message, header);
    buf_add_char(&message, '.');
    add_part(&message, claims);

    autobuf signature = { 0 };
    EVP_PKEY *key = read_key(private_key);
    bool signed_it =
        key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA && sign(key, buf_str(&message), &signature);
    EVP_PKEY_free(key);
    ERR_clear_error();
    if (!signed_it)
        return err_set(err, "expected an unencrypted RSA private key in PEM form");

    buf_add(out, buf_str(&message));
    buf_add_char(out, '.');
    base64_encode_url(out, buf_str(&signature));
    return 0;
}
