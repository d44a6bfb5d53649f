#include "inputs/api/sigv4.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <time.h>

#define ALGORITHM "AWS4-HMAC-SHA256"

struct hash {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
};

static struct hash sha256(struct str data)
{
    struct hash hash;
    SHA256((const unsigned char *)data.ptr, data.len, hash.bytes);
    return hash;
}

static struct hash hmac(const void *key, size_t key_length, struct str data)
{
    struct hash hash;
    HMAC(EVP_sha256(), key, (int)key_length, (const unsigned char *)data.ptr, data.len, hash.bytes,
         NULL);
    return hash;
}

static void add_hex(struct buf *out, struct hash hash)
{
    buf_add_hex(out, hash.bytes, sizeof(hash.bytes));
}

/* A new object of lower-case names and their values. */
static json_t *headers_by_name(const json_t *headers, const char *host)
{
    json_t *values = json_pack("{so}", "host", json_from_str(str_of(host)));

    for (size_t i = 0; i < json_array_size(headers); i++) {
        struct str value = json_str(json_array_get(headers, i));
        struct str name;
        str_split(&value, ':', &name);

        autofree char *lower = text_lower(str_dup(name));
        json_object_set_new(values, lower, json_from_str(str_trim(value)));
    }
    return values;
}

/* Also appends the names of the signed headers to `names`. */
static struct hash hash_request(const struct url *url, struct str body, const json_t *headers,
                                struct buf *names)
{
    json_auto_t *values = headers_by_name(headers, url->host);
    autofree const char **sorted = json_sorted_keys(values);
    autobuf request = { 0 };

    buf_add_text(&request, "POST\n");
    buf_add_url_escaped(&request, str_of(url->path), "/");
    buf_add_text(&request, "\n\n");
    for (const char **name = sorted; *name; name++) {
        buf_format(&request, "%s:%s\n", *name, json_text_at(values, *name));
        buf_format(names, "%s%s", name == sorted ? "" : ";", *name);
    }
    buf_format(&request, "\n%s\n", buf_text(names));
    add_hex(&request, sha256(body));
    return sha256(buf_str(&request));
}

/* The key is the secret, hashed with each part of the scope in turn. */
static struct hash sign(const char *secret, struct str scope, struct str message)
{
    autofree char *root = xformat("AWS4%s", secret);
    struct str part;

    str_split(&scope, '/', &part);
    struct hash key = hmac(root, strlen(root), part);
    while (str_split(&scope, '/', &part))
        key = hmac(key.bytes, sizeof(key.bytes), part);
    return hmac(key.bytes, sizeof(key.bytes), message);
}

void sigv4_sign_post(const struct sigv4 *signing, const struct url *url, struct str body,
                     json_t *headers)
{
    char date[sizeof("20060102T150405Z")] = "";
    time_t now = (time_t)signing->now;
    struct tm utc;
    (void)strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));

    json_array_append_new(headers, json_sprintf("X-Amz-Date: %s", date));
    if (*signing->session)
        json_array_append_new(headers, json_sprintf("X-Amz-Security-Token: %s", signing->session));

    autofree char *scope =
        xformat("%.8s/%s/%s/aws4_request", date, signing->region, signing->service);
    autobuf names = { 0 };
    autobuf message = { 0 };
    buf_format(&message, ALGORITHM "\n%s\n%s\n", date, scope);
    add_hex(&message, hash_request(url, body, headers, &names));

    autobuf header = { 0 };
    buf_format(&header, "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, ",
               signing->key_id, scope, buf_text(&names));
    buf_add_text(&header, "Signature=");
    add_hex(&header, sign(signing->secret, str_of(scope), buf_str(&message)));
    json_array_append_new(headers, json_from_str(buf_str(&header)));
}
