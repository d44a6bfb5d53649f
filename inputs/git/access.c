#include "inputs/git/access.h"

#include "support/base64.h"
#include "support/file.h"

#define DEFAULT_CONFIG_DIR "/app/config"
#define DEFAULT_USERNAME "x-access-token"

int git_scratch_write(struct arena *arena, struct git_access *access, const char *name,
                      struct str text, const char **path, struct err *err)
{
    if (!access->scratch.path && git_scratch_claim(access->cache, &access->scratch, err) < 0)
        return -1;
    *path = arena_format(arena, "%s/%s", access->scratch.path, name).ptr;
    return file_write_private(*path, text, err);
}

char *git_trust_folder(const struct inputs_options *options, enum git_trust trust)
{
    static const struct {
        const char *variable;
        const char *folder;
    } places[] = {
        [GIT_TRUST_TLS] = { "ARGOCD_TLS_DATA_PATH", "tls" },
        [GIT_TRUST_SSH] = { "ARGOCD_SSH_DATA_PATH", "ssh" },
        [GIT_TRUST_GPG] = { "ARGOCD_GPG_DATA_PATH", "gpg/source" },
    };
    const char *chosen = getenv(places[trust].variable);

    if (chosen && *chosen)
        return xstrdup(chosen);
    return xformat("%s/%s", text_or(options->config_dir, DEFAULT_CONFIG_DIR), places[trust].folder);
}

int git_read_ca(const struct git_access *access, struct str host, struct buf *out, struct err *err)
{
    autofree char *folder = git_trust_folder(access->options, GIT_TRUST_TLS);
    autofree char *path = xformat("%s/%.*s", folder, STR_ARG(host));

    if (json_at(access->remote, "ca") && str_equal_fold(host, access->url.host))
        buf_add(out, json_str(json_at(access->remote, "ca")));
    else if (file_exists(path))
        return file_read(path, out, err);
    return 0;
}

struct git_login git_login_of(const struct git_access *access)
{
    const json_t *source = access->token ? access->token : access->remote;
    struct git_login login = {
        .username = json_str(json_at(source, "username")),
        .password = json_str(json_at(source, access->token ? "token" : "password")),
        .bearer = json_str(json_at(source, "bearerToken")),
    };

    if (login.password.len && json_at(source, "forceHttpBasicAuth"))
        login.bearer = STR("");
    if (login.bearer.len)
        login.password = STR("");
    if (login.password.len && !login.username.len)
        login.username = STR(DEFAULT_USERNAME);
    return login;
}

void git_login_add_basic(struct buf *out, const struct git_login *login)
{
    autofree char *pair = xformat("%.*s:%.*s", STR_ARG(login->username), STR_ARG(login->password));

    base64_encode(out, str_of(pair));
}

bool git_has_certificate(const struct git_access *access)
{
    return json_at(access->remote, "tlsClientCertData") &&
           json_at(access->remote, "tlsClientCertKey");
}

bool git_has_login(const struct git_access *access)
{
    struct git_login login = git_login_of(access);

    return login.password.len || login.bearer.len || json_at(access->remote, "sshPrivateKey");
}

bool git_can_follow_redirect(const struct git_access *access)
{
    return !git_login_of(access).bearer.len && !git_has_certificate(access);
}

const char *git_proxy_part(struct arena *arena, const json_t *remote, CURLUPart part)
{
    CURLU *url = curl_url();
    unsigned flags = CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME;
    char *text = NULL;

    if (curl_url_set(url, CURLUPART_URL, json_text_at(remote, "proxy"), flags) == CURLUE_OK)
        curl_url_get(url, part, &text, CURLU_URLDECODE);
    const char *copy = text ? arena_copy(arena, str_of(text)).ptr : NULL;
    curl_free(text);
    curl_url_cleanup(url);
    return copy;
}

void git_redact(struct buf *out, const struct git_access *access, struct str text)
{
    autoarena arena = { 0 };
    autobuf basic = { 0 };
    struct git_login login = git_login_of(access);

    if (login.username.len)
        git_login_add_basic(&basic, &login);

    const struct str secrets[] = {
        buf_str(&basic),
        str_trim(login.bearer),
        /* With no password, the name is often a token. */
        str_trim(login.password.len ? login.password : login.username),
        str_of(git_proxy_part(&arena, access->remote, CURLUPART_PASSWORD)),
    };
    buf_add_redacted(out, text, secrets, COUNT(secrets));
}
