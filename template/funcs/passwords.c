/* passwords.c: hashing, deriving and encrypting with passwords. */
#include <crypt.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "support/base64.h"
#include "support/budget.h"
#include "support/scan.h"
#include "template/funcs/random.h"
#include "template/funcs/tables.h"

#define BCRYPT_COST 10
#define BCRYPT_MAX_BYTES 72
#define BCRYPT_STEPS (TMPL_MAX_STEPS / 50)
#define SCRYPT_STEPS (TMPL_MAX_STEPS / 25)
#define SCRYPT_BYTES ((size_t)32 << 20)
#define SCRYPT_MAX_MEMORY ((uint64_t)64 << 20)
#define AES_KEY_BYTES 32
#define AES_BLOCK_BYTES 16
#define AES_STEPS 100

/* Sprig gives some errors as its result, and those texts are kept. */
static int add_bcrypt(struct tmpl_call *call, struct buf *out, struct str password)
{
    char setting[CRYPT_GENSALT_OUTPUT_SIZE];

    if (password.len > BCRYPT_MAX_BYTES) {
        buf_add_text(
            out, "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes");
        return 0;
    }
    if (str_find(password, STR("\0")) >= 0)
        return err_set(call->err, "the password holds a NUL byte");
    if (tmpl_charge(call, BCRYPT_STEPS) < 0)
        return -1;

    autofree char *terminated = str_dup(password);
    autofree struct crypt_data *scratch = xcalloc(1, sizeof(*scratch));
    const char *hash = crypt_gensalt_rn("$2b$", BCRYPT_COST, NULL, 0, setting, sizeof(setting))
                           ? crypt_rn(terminated, setting, scratch, sizeof(*scratch))
                           : NULL;
    if (!hash)
        return err_set(call->err, "this system's libcrypt lacks bcrypt");
    /* What libxcrypt calls 2b is what Go calls 2a. */
    buf_format(out, "$2a%s", hash + strlen("$2b"));
    return 0;
}

static int fn_bcrypt(struct tmpl_call *call)
{
    autobuf hash = tmpl_buffer(call);

    if (add_bcrypt(call, &hash, call->args[0].string) < 0)
        return -1;
    return tmpl_return_buffer(call, &hash);
}

static int fn_htpasswd(struct tmpl_call *call)
{
    struct str user = call->args[0].string;
    bool valid = str_find(user, STR(":")) < 0;
    autobuf line = tmpl_buffer(call);

    buf_add_text(&line, valid ? "" : "invalid username: ");
    buf_add(&line, user);
    buf_add_text(&line, valid ? ":" : "");
    if (valid && add_bcrypt(call, &line, call->args[1].string) < 0)
        return -1;
    return tmpl_return_buffer(call, &line);
}

/* The constants of the Master Password algorithm, version 3. A pattern has a letter for the class
 * of each character; the patterns of one kind are equally long. */
#define MASTER_PASSWORD_SCOPE "com.lyndir.masterpassword"
#define CONSONANTS "bcdfghjklmnpqrstvwxyz"
#define CAPITAL_CONSONANTS "BCDFGHJKLMNPQRSTVWXYZ"
#define ALPHABETIC "AEIOUaeiou" CAPITAL_CONSONANTS CONSONANTS

static const char *const character_classes[] = {
    ['C'] = CAPITAL_CONSONANTS,
    ['a'] = (ALPHABETIC),
    ['c'] = CONSONANTS,
    ['n'] = DIGITS,
    ['o'] = "@&%?,=[]_:-+*$#!'^~;()/.",
    ['v'] = "aeiou",
    ['x'] = (ALPHABETIC DIGITS "!@#$%^&*()"),
};

static const struct {
    const char *kind;
    const char *patterns;
} password_kinds[] = {
    { "maximum", "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno" },
    { "long", "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv "
              "CvccCvcvCvcvno CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc "
              "CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno "
              "CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc "
              "CvccCvcvCvccno" },
    { "medium", "CvcnoCvc CvcCvcno" },
    { "short", "Cvcn" },
    { "basic", "aaanaaan aannaaan aaannaaa" },
    { "pin", "nnnn" },
};

static void add_uint32(struct buf *out, uint64_t number)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        buf_add_char(out, (char)(number >> shift));
}

static void add_scoped(struct buf *out, struct str name)
{
    buf_add_text(out, MASTER_PASSWORD_SCOPE);
    add_uint32(out, name.len);
    buf_add(out, name);
}

static int derive_seed(struct tmpl_call *call, unsigned char seed[static EVP_MAX_MD_SIZE])
{
    struct str password = call->args[2].string;
    autobuf salt = { 0 };
    autobuf site = { 0 };
    unsigned char key[64];

    add_scoped(&salt, call->args[3].string);
    add_scoped(&site, call->args[4].string);
    add_uint32(&site, (uint64_t)call->args[0].integer);
    if (!budget_try_charge(SCRYPT_BYTES))
        return err_set(call->err, "the set has no memory left");

    int is_derived = EVP_PBE_scrypt(password.ptr, password.len, (const unsigned char *)salt.data,
                                    salt.len, 32768, 8, 2, SCRYPT_MAX_MEMORY, key, sizeof(key));
    budget_refund(SCRYPT_BYTES);
    if (!is_derived || !HMAC(EVP_sha256(), key, sizeof(key), (const unsigned char *)site.data,
                             site.len, seed, NULL))
        return err_set(call->err, "OpenSSL lacks scrypt");
    return 0;
}

static int return_password(struct tmpl_call *call, const char *patterns)
{
    unsigned char seed[EVP_MAX_MD_SIZE];
    autobuf password = tmpl_buffer(call);

    if (tmpl_charge(call, SCRYPT_STEPS) < 0 || derive_seed(call, seed) < 0)
        return -1;

    size_t length = strcspn(patterns, " ");
    size_t count = (strlen(patterns) + 1) / (length + 1);
    const char *pattern = patterns + seed[0] % count * (length + 1);
    for (size_t i = 0; i < length; i++) {
        const char *class = character_classes[(unsigned char)pattern[i]];

        buf_add_char(&password, class[seed[i + 1] % strlen(class)]);
    }
    return tmpl_return_buffer(call, &password);
}

static int fn_derive_password(struct tmpl_call *call)
{
    autobuf message = tmpl_buffer(call);

    for (size_t i = 0; i < COUNT(password_kinds); i++) {
        if (str_is(call->args[1].string, password_kinds[i].kind))
            return return_password(call, password_kinds[i].patterns);
    }
    buf_add_text(&message, "cannot find password template ");
    buf_add(&message, call->args[1].string);
    return tmpl_return_buffer(call, &message);
}

/* AES-256-CBC in place, over the whole blocks that follow the IV in `data`. The key is the call's
 * password, cut or filled with zeros. */
static int run_aes(struct tmpl_call *call, struct buf *data, bool encrypt)
{
    struct str password = call->args[0].string;
    unsigned char key[AES_KEY_BYTES] = { 0 };
    unsigned char *iv = (unsigned char *)data->data;
    unsigned char *blocks = iv + AES_BLOCK_BYTES;
    int size = (int)(data->len - AES_BLOCK_BYTES);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();

    for (size_t i = 0; i < MIN(password.len, sizeof(key)); i++)
        key[i] = (unsigned char)password.ptr[i];

    bool done = cipher && EVP_CipherInit(cipher, EVP_aes_256_cbc(), key, iv, encrypt) &&
                EVP_CIPHER_CTX_set_padding(cipher, false) &&
                EVP_CipherUpdate(cipher, blocks, &size, blocks, size);
    EVP_CIPHER_CTX_free(cipher);
    return done ? tmpl_charge(call, AES_STEPS) : err_set(call->err, "OpenSSL lacks AES");
}

static int fn_encrypt(struct tmpl_call *call)
{
    struct str plain = call->args[1].string;
    size_t padding = AES_BLOCK_BYTES - plain.len % AES_BLOCK_BYTES;
    autobuf data = { 0 };
    autobuf text = tmpl_buffer(call);

    if (plain.len == 0)
        return tmpl_return_text(call, plain);
    if (tmpl_reserve(call, plain.len, 3) < 0)
        return -1;
    random_fill(buf_reserve(&data, AES_BLOCK_BYTES), AES_BLOCK_BYTES);
    buf_advance(&data, AES_BLOCK_BYTES);
    buf_add(&data, plain);
    for (size_t i = 0; i < padding; i++)
        buf_add_char(&data, (char)padding);
    if (run_aes(call, &data, true) < 0)
        return -1;
    base64_encode(&text, buf_str(&data));
    return tmpl_return_buffer(call, &text);
}

/* As in Sprig, only the last byte of the padding is read. */
static int fn_decrypt(struct tmpl_call *call)
{
    struct str text = call->args[1].string;
    autobuf data = { 0 };

    if (text.len == 0)
        return tmpl_return_text(call, text);
    if (base64_decode(&data, text) >= 0 || data.len <= AES_BLOCK_BYTES ||
        data.len % AES_BLOCK_BYTES)
        return err_set(call->err, "the text is not what encryptAES gives");
    if (run_aes(call, &data, false) < 0)
        return -1;

    size_t padding = (unsigned char)data.data[data.len - 1];
    if (padding > data.len - AES_BLOCK_BYTES)
        return err_set(call->err, "the password is wrong");
    return tmpl_return_text(call, str_slice(buf_str(&data), AES_BLOCK_BYTES, data.len - padding));
}

const struct tmpl_func password_funcs[] = {
    { "bcrypt", fn_bcrypt, "(password string) string", .help = "A bcrypt hash, with a random salt.",
      .traits = TMPL_IMPURE },
    { "htpasswd", fn_htpasswd, "(user string, password string) string",
      .help = "A line for an htpasswd file, with bcrypt.", .traits = TMPL_IMPURE },
    { "derivePassword", fn_derive_password,
      "(counter uint32, kind string, password string, user string, site string) string",
      .help = "A site's password by the Master Password algorithm. The kinds are `maximum`, "
              "`long`, `medium`, `short`, `basic` and `pin`." },
    { "encryptAES", fn_encrypt, "(password string, text string) string",
      .help = "Encrypts with AES-256-CBC and a random IV, into base64.", .traits = TMPL_IMPURE },
    { "decryptAES", fn_decrypt, "(password string, text string) string",
      .help = "Undoes `encryptAES`." },
    { 0 },
};
