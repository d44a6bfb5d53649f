#include "inputs/git/access.h"

#include <curl/curl.h>
#include <unistd.h>

#include "support/base64.h"
#include "support/file.h"

#define DEFAULT_CONFIG_DIR "/app/config"
#define DEFAULT_USERNAME "x-access-token"

/* git runs this in a shell, and only for the server that it is configured for. */
#define CREDENTIAL_HELPER "!f() { printf 'password=%s\\n' \"$APPSETD_PASSWORD\"; }; f"

/* All that git inherits when it does not run as the user. */
static const char *const inherited[] = {
    "PATH",         "TMPDIR",     "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE",
    "SSL_CERT_DIR", "http_proxy", "https_proxy",    "HTTP_PROXY",     "HTTPS_PROXY",
    "all_proxy",    "ALL_PROXY",  "no_proxy",       "NO_PROXY",
};

/* What it never inherits: these name another repository, as they do inside a git hook. */
static const char *const withheld[] = {
    "GIT_WORK_TREE",        "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR",
    "GIT_SHALLOW_FILE",     "GIT_NAMESPACE",
    "GIT_QUARANTINE_PATH",  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
};

struct setting {
    const char *key;
    const char *value;
};

static const struct setting common_settings[] = {
    { "core.hooksPath", "/dev/null" },
    { "core.fsmonitor", "false" },
    { "gc.auto", "0" },
    { "maintenance.auto", "false" },
};

static const struct setting online_settings[] = {
    /* Only online may git know that the remote has what the store lacks. Offline, it would fetch
     * each missing file by itself. */
    { "remote." GIT_REMOTE ".promisor", "true" },
    { "remote." GIT_REMOTE ".partialCloneFilter", "blob:none" },
    { "fetch.unpackLimit", "1" },
    { "fetch.writeCommitGraph", "false" },
    { "pack.threads", "1" },
    { "http.lowSpeedLimit", "1" },
    { "http.lowSpeedTime", "60" },
};

struct environment {
    struct arena *arena;
    struct git_access *access;
    size_t settings;
    const char **items;
    size_t count;
    size_t capacity;
};

static void free_environment(struct environment *env)
{
    free(env->items);
}

static struct str name_of(const char *assignment)
{
    return (struct str){ assignment, strcspn(assignment, "=") };
}

static void assign(struct environment *env, const char *assignment)
{
    for (size_t i = 0; i < env->count; i++) {
        if (str_equal(name_of(env->items[i]), name_of(assignment))) {
            env->items[i] = assignment;
            return;
        }
    }
    VECTOR_PUSH(env, assignment);
}

static void set(struct environment *env, const char *name, const char *value)
{
    assign(env, arena_format(env->arena, "%s=%s", name, value).ptr);
}

static void configure(struct environment *env, const char *key, const char *value)
{
    assign(env, arena_format(env->arena, "GIT_CONFIG_KEY_%zu=%s", env->settings, key).ptr);
    assign(env, arena_format(env->arena, "GIT_CONFIG_VALUE_%zu=%s", env->settings, value).ptr);
    assign(env, arena_format(env->arena, "GIT_CONFIG_COUNT=%zu", ++env->settings).ptr);
}

static void configure_all(struct environment *env, const struct setting *settings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        configure(env, settings[i].key, settings[i].value);
}

static bool is_listed(struct str name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (str_is(name, names[i]))
            return true;
    return false;
}

static void inherit(struct environment *env, bool as_user)
{
    int64_t settings = 0;

    for (char **each = environ; *each; each++) {
        struct str name = name_of(*each);

        if (as_user ? !is_listed(name, withheld, COUNT(withheld))
                    : is_listed(name, inherited, COUNT(inherited)))
            VECTOR_PUSH(env, *each);
    }
    if (!as_user) {
        set(env, "HOME", "/dev/null");
        set(env, "GIT_CONFIG_NOSYSTEM", "1");
    } else if (str_to_int(str_of(getenv("GIT_CONFIG_COUNT")), &settings) && settings > 0) {
        env->settings = (size_t)settings;
    }
}

int git_scratch_write(struct arena *arena, struct git_access *access, const char *name,
                      struct str text, const char **path, struct err *err)
{
    if (!access->scratch.path && git_scratch_claim(access->cache, &access->scratch, err) < 0)
        return -1;
    *path = arena_format(arena, "%s/%s", access->scratch.path, name).ptr;
    return file_write_private(*path, text, err);
}

/* Sets `name` to the path of a file with these lines. ssh refuses a key with CRLF, or with no
 * newline at its end. */
static int set_file(struct environment *env, const char *name, struct str text, struct err *err)
{
    autobuf lines = { 0 };
    struct str line;
    const char *path;

    for (text = str_trim(text); str_split(&text, '\n', &line);)
        buf_format(&lines, "%.*s\n", STR_ARG(str_trim(line)));
    if (git_scratch_write(env->arena, env->access, name, buf_str(&lines), &path, err) < 0)
        return -1;
    set(env, name, path);
    return 0;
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
    return xformat("%s/%s", options->config_dir ? options->config_dir : DEFAULT_CONFIG_DIR,
                   places[trust].folder);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

int git_read_ca(const struct git_access *access, struct str host, struct buf *out, struct err *err)
{
    autofree char *folder = git_trust_folder(access->options, GIT_TRUST_TLS);
    autofree char *path = xformat("%s/%.*s", folder, STR_ARG(host));

    if (json_at(access->remote, "ca") && str_equal_fold(host, access->url.host))
        buf_add(out, json_str(json_at(access->remote, "ca")));
    else if (exists(path))
        return file_read(path, out, err);
    return 0;
}

static bool is_insecure(const json_t *remote)
{
    return json_at(remote, "insecure") || json_at(remote, "insecureIgnoreHostKey");
}

/* ---- HTTP ---- */

/* At most one of `password` and `bearer` is set. */
struct login {
    struct str username;
    struct str password;
    struct str bearer;
};

static struct login login_of(const struct git_access *access)
{
    const json_t *source = access->token ? access->token : access->remote;
    struct login login = {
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

static void add_basic(struct buf *out, const struct login *login)
{
    autofree char *pair = xformat("%.*s:%.*s", STR_ARG(login->username), STR_ARG(login->password));

    base64_encode(out, str_of(pair));
}

static bool has_certificate(const json_t *remote)
{
    return json_at(remote, "tlsClientCertData") && json_at(remote, "tlsClientCertKey");
}

bool git_has_login(const struct git_access *access)
{
    struct login login = login_of(access);

    return login.password.len || login.bearer.len || json_at(access->remote, "sshPrivateKey");
}

bool git_can_follow_redirect(const struct git_access *access)
{
    return !login_of(access).bearer.len && !has_certificate(access->remote);
}

static bool has_line_break(struct str s)
{
    return s.len > 0 && strcspn(s.ptr, "\r\n") < s.len;
}

/* The user's own helpers, if any, come first and are told the name. */
static void set_helper(struct environment *env, const struct login *login)
{
    const struct git_url *url = &env->access->url;
    autofree char *section =
        xformat("credential.%.*s%.*s", STR_ARG(url->prefix), STR_ARG(url->address));
    autofree char *username = str_dup(login->username);
    autofree char *password = str_dup(login->password);

    configure(env, arena_format(env->arena, "%s.username", section).ptr, username);
    configure(env, arena_format(env->arena, "%s.helper", section).ptr, CREDENTIAL_HELPER);
    set(env, "APPSETD_PASSWORD", password);
}

/* A header saves the request that the server would refuse, but git would send it on to wherever it
 * is redirected. A credential helper is asked for each server anew. */
static int set_login(struct environment *env, struct err *err)
{
    const struct git_access *access = env->access;
    struct login login = login_of(access);
    autobuf header = { 0 };

    login.bearer = str_trim(login.bearer);
    if (login.bearer.len) {
        buf_format(&header, "Authorization: Bearer %.*s", STR_ARG(login.bearer));
    } else if (login.password.len && !access->redirected) {
        buf_add_text(&header, "Authorization: Basic ");
        add_basic(&header, &login);
    } else if (login.username.len) {
        set_helper(env, &login);
    }
    if (has_line_break(buf_str(&header)) || has_line_break(login.username) ||
        (access->redirected && has_line_break(login.password)))
        return err_set(err, "the credentials hold a line break");
    if (header.len)
        configure(env, "http.extraHeader", buf_text(&header));
    if (header.len || has_certificate(access->remote))
        configure(env, "http.followRedirects", "false");
    return 0;
}

static int set_tls(struct environment *env, struct err *err)
{
    const json_t *remote = env->access->remote;
    autobuf ca = { 0 };

    if (is_insecure(remote))
        set(env, "GIT_SSL_NO_VERIFY", "true");
    if (git_read_ca(env->access, env->access->url.host, &ca, err) < 0 ||
        (ca.len && set_file(env, "GIT_SSL_CAINFO", buf_str(&ca), err) < 0))
        return -1;
    if (!has_certificate(remote))
        return 0;
    if (set_file(env, "GIT_SSL_CERT", json_str(json_at(remote, "tlsClientCertData")), err) < 0)
        return -1;
    return set_file(env, "GIT_SSL_KEY", json_str(json_at(remote, "tlsClientCertKey")), err);
}

static int set_http(struct environment *env, struct err *err)
{
    const json_t *remote = env->access->remote;

    if (json_at(remote, "proxy")) {
        set(env, "http_proxy", json_text_at(remote, "proxy"));
        set(env, "https_proxy", json_text_at(remote, "proxy"));
        set(env, "HTTPS_PROXY", json_text_at(remote, "proxy"));
        set(env, "no_proxy", json_text_at(remote, "noProxy"));
        set(env, "NO_PROXY", json_text_at(remote, "noProxy"));
    } else if (getenv("HTTP_PROXY") && !getenv("http_proxy")) {
        set(env, "http_proxy", getenv("HTTP_PROXY")); /* Go reads both spellings, curl only one */
    }
    return set_login(env, err) < 0 ? -1 : set_tls(env, err);
}

/* ---- SSH ---- */

/* The part of a proxy's URL, decoded, in `arena`; NULL if it has none. */
static const char *proxy_part(struct arena *arena, const json_t *remote, CURLUPart part)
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

/* As in Argo CD, the proxy of an SSH remote speaks SOCKS 5. */
static int add_socks(struct environment *env, struct buf *command, struct err *err)
{
    const json_t *remote = env->access->remote;
    const char *host = proxy_part(env->arena, remote, CURLUPART_HOST);
    const char *port = proxy_part(env->arena, remote, CURLUPART_PORT);
    const char *user = proxy_part(env->arena, remote, CURLUPART_USER);
    const char *password = proxy_part(env->arena, remote, CURLUPART_PASSWORD);

    if (!host)
        return err_set(err, "proxy: expected a URL");
    set(env, "APPSETD_SOCKS", arena_format(env->arena, "%s:%s", host, port ? port : "1080").ptr);
    if (user) {
        set(env, "SOCKS5_USER", user);
        set(env, "SOCKS5_PASSWD", password ? password : "");
    }
    buf_add_text(command, " -o 'ProxyCommand=connect-proxy -5 -S \"$APPSETD_SOCKS\" %h %p'");
    return 0;
}

static int add_known_hosts(struct environment *env, struct buf *command, struct err *err)
{
    const struct git_access *access = env->access;
    const json_t *text = json_at(access->remote, "knownHosts");
    autofree char *folder = git_trust_folder(access->options, GIT_TRUST_SSH);
    autofree char *path = xformat("%s/ssh_known_hosts", folder);

    if (is_insecure(access->remote)) {
        buf_add_text(command, " -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null");
        return 0;
    }
    buf_add_text(command, " -o StrictHostKeyChecking=yes");
    /* A command that has none of Argo CD's falls back on the user's own. */
    if (!text && access->options->allow_local_git && !exists(path))
        return 0;
    buf_add_text(command, " -o \"UserKnownHostsFile=\\\"$APPSETD_KNOWN_HOSTS\\\"\"");
    set(env, "APPSETD_KNOWN_HOSTS", path);
    return text ? set_file(env, "APPSETD_KNOWN_HOSTS", json_str(text), err) : 0;
}

/* A shell reads the command, so all that varies is passed in variables. */
static int set_ssh(struct environment *env, struct err *err)
{
    const json_t *remote = env->access->remote;
    const json_t *key = json_at(remote, "sshPrivateKey");
    autobuf command = { 0 };

    buf_add_text(&command, "ssh -F /dev/null -o BatchMode=yes -o LogLevel=ERROR"
                           " -o ConnectTimeout=30 -o ServerAliveInterval=20 -o UpdateHostKeys=no");
    buf_add_text(&command, key ? " -o IdentitiesOnly=yes -i \"$APPSETD_SSH_KEY\""
                               : " -o PubkeyAuthentication=no");
    if (key && set_file(env, "APPSETD_SSH_KEY", json_str(key), err) < 0)
        return -1;
    if (add_known_hosts(env, &command, err) < 0 ||
        (json_at(remote, "proxy") && add_socks(env, &command, err) < 0))
        return -1;
    set(env, "GIT_SSH_COMMAND", buf_text(&command));
    set(env, "GIT_SSH_VARIANT", "ssh");
    return 0;
}

/* ---- The whole ---- */

static int set_remote(struct environment *env, struct err *err)
{
    const struct git_access *access = env->access;

    set(env, "GIT_ALLOW_PROTOCOL",
        access->options->allow_local_git ? "https:http:ssh:git:file" : "https:http:ssh");
    configure(env, "remote." GIT_REMOTE ".url", json_text_at(access->remote, "url"));
    configure_all(env, online_settings, COUNT(online_settings));
    if (git_url_is_http(&access->url))
        return set_http(env, err);
    if (access->url.scheme == GIT_SSH && !json_at(access->remote, "ambient"))
        return set_ssh(env, err);
    return 0;
}

int git_environment(struct arena *arena, struct git_access *access, enum git_reach reach,
                    const char *const *extra, const char *const **out, struct err *err)
{
    CLEANUP(free_environment) struct environment env = { .arena = arena, .access = access };

    inherit(&env,
            reach == GIT_AS_USER || (reach == GIT_ONLINE && json_at(access->remote, "ambient")));
    set(&env, "LC_ALL", "C");
    set(&env, "GIT_TERMINAL_PROMPT", "0");
    set(&env, "GIT_NO_REPLACE_OBJECTS", "1");
    set(&env, "GIT_ALLOW_PROTOCOL", "");
    set(&env, "GIT_DIR", access->store.path ? access->store.path : "/dev/null");
    configure_all(&env, common_settings, COUNT(common_settings));
    if (reach == GIT_ONLINE && set_remote(&env, err) < 0)
        return -1;
    for (; extra && *extra; extra++)
        assign(&env, *extra);

    const char **list = arena_array(arena, env.count + 1, sizeof(*list));
    memcpy(list, env.items, env.count * sizeof(*list));
    *out = list;
    return 0;
}

void git_redact(struct buf *out, const struct git_access *access, struct str text)
{
    autoarena arena = { 0 };
    autobuf basic = { 0 };
    struct login login = login_of(access);

    if (login.username.len)
        add_basic(&basic, &login);

    const struct str secrets[] = {
        buf_str(&basic),
        str_trim(login.bearer),
        /* With no password, the name is often a token. */
        str_trim(login.password.len ? login.password : login.username),
        str_of(proxy_part(&arena, access->remote, CURLUPART_PASSWORD)),
    };
    buf_add_redacted(out, text, secrets, COUNT(secrets));
}
