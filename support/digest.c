#include "support/digest.h"

/* The low-level calls take no lock and allocate nothing, which counts for many short inputs. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include "support/json.h"

static struct digest finish(SHA256_CTX *sha)
{
    unsigned char whole[SHA256_DIGEST_LENGTH];
    struct digest digest;

    SHA256_Final(whole, sha);
    memcpy(digest.bytes, whole, sizeof(digest.bytes));
    return digest;
}

struct digest digest_of(struct str data)
{
    SHA256_CTX sha;

    SHA256_Init(&sha);
    SHA256_Update(&sha, data.ptr, data.len);
    return finish(&sha);
}

struct digest digest_join(struct digest a, struct digest b)
{
    const struct digest both[] = { a, b };

    return digest_of((struct str){ (const char *)both, sizeof(both) });
}

static void add_tag(SHA256_CTX *sha, json_type type, uint64_t number)
{
    unsigned char tag[1 + sizeof(number)] = { type };

    memcpy(tag + 1, &number, sizeof(number));
    SHA256_Update(sha, tag, sizeof(tag));
}

static void add_string(SHA256_CTX *sha, struct str s)
{
    add_tag(sha, JSON_STRING, s.len);
    SHA256_Update(sha, s.ptr, s.len);
}

static void add_json(SHA256_CTX *sha, const json_t *json)
{
    if (json_is_object(json)) {
        autofree const char **keys = json_sorted_keys(json);

        add_tag(sha, JSON_OBJECT, json_object_size(json));
        for (const char **key = keys; *key; key++) {
            add_string(sha, str_of(*key));
            add_json(sha, json_object_get(json, *key));
        }
    } else if (json_is_array(json)) {
        add_tag(sha, JSON_ARRAY, json_array_size(json));
        for (size_t i = 0; i < json_array_size(json); i++)
            add_json(sha, json_array_get(json, i));
    } else if (json_is_string(json)) {
        add_string(sha, json_str(json));
    } else if (json_is_real(json)) {
        double real = json_real_value(json);

        add_tag(sha, JSON_REAL, 0);
        SHA256_Update(sha, &real, sizeof(real));
    } else {
        add_tag(sha, json ? json_typeof(json) : JSON_NULL, json_integer_value(json));
    }
}

struct digest digest_of_json(const json_t *json)
{
    SHA256_CTX sha;

    SHA256_Init(&sha);
    add_json(&sha, json);
    return finish(&sha);
}

struct digest_hex digest_hex(struct digest digest)
{
    static const char digits[] = "0123456789abcdef";
    struct digest_hex hex = { 0 };

    for (size_t i = 0; i < sizeof(digest.bytes); i++) {
        hex.text[2 * i] = digits[(unsigned char)digest.bytes[i] >> 4];
        hex.text[2 * i + 1] = digits[digest.bytes[i] & 15];
    }
    return hex;
}
