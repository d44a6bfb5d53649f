#include "inputs/api/url.h"

#include <curl/curl.h>

#include "support/str.h"

/* NULL if the URL has no such part. */
static char *get_part(CURLU *handle, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    if (curl_url_get(handle, which, &part, flags) != CURLUE_OK)
        return NULL;
    char *copy = xstrdup(part);
    curl_free(part);
    return copy;
}

static bool read_parts(CURLU *handle, struct url *out)
{
    autofree char *scheme = get_part(handle, CURLUPART_SCHEME, 0);
    autofree char *host = get_part(handle, CURLUPART_HOST, 0);
    autofree char *port = get_part(handle, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    autofree char *path = get_part(handle, CURLUPART_PATH, 0);
    autofree char *text = get_part(handle, CURLUPART_URL, 0);

    if (!scheme || !host || !path || !text)
        return false;
    if (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0)
        return false;
    text_lower(host);
    out->origin = xformat("%s://%s%s%s", scheme, host, port ? ":" : "", port ? port : "");
    out->host = out->origin + strlen(scheme) + strlen("://");
    out->path = STEAL(path);
    out->text = STEAL(text);
    return true;
}

int url_parse(const char *text, const struct url *base, struct url *out, struct err *err)
{
    CURLU *handle = curl_url();
    bool valid = handle && (!base || !curl_url_set(handle, CURLUPART_URL, base->text, 0)) &&
                 !curl_url_set(handle, CURLUPART_URL, text, 0) && read_parts(handle, out);

    curl_url_cleanup(handle);
    return valid ? 0 : err_set(err, "expected an http or https URL");
}

void url_free(struct url *url)
{
    free(url->text);
    free(url->origin);
    free(url->path);
    *url = (struct url){ 0 };
}

int url_follow(const struct url *from, const char *link, struct url *out, struct err *err)
{
    struct url to = { 0 };
    if (url_parse(link, from, &to, err) < 0)
        return -1;

    bool same_or_safer =
        strcmp(to.origin, from->origin) == 0 ||
        (strcmp(to.host, from->host) == 0 && str_has_prefix(str_of(to.origin), STR("https:")));
    if (!same_or_safer) {
        err_write(err, "it leads to another server, %s, and is not followed", to.origin);
        url_free(&to);
        return -1;
    }
    *out = to;
    return 0;
}
