#include "controller/webhook/pattern.h"

#include <ctype.h>

#include "support/buf.h"

/* The offset of the first of `characters`, or the length. */
static size_t span_until(struct str s, const char *characters)
{
    size_t i = 0;

    while (i < s.len && !(s.ptr[i] && strchr(characters, s.ptr[i])))
        i++;
    return i;
}

static struct str from(struct str s, size_t offset)
{
    return str_slice(s, MIN(offset, s.len), s.len);
}

static struct str after_last(struct str s, char c)
{
    const char *last = s.len > 0 ? memrchr(s.ptr, c, s.len) : NULL;

    return last ? from(s, (size_t)(last - s.ptr) + 1) : s;
}

bool pattern_is_literal(struct str setting)
{
    return span_until(setting, "{$") == setting.len;
}

static struct str head_of(struct str setting)
{
    return str_trim(str_slice(setting, 0, span_until(setting, "{$")));
}

static struct str tail_of(struct str setting)
{
    struct str tail = after_last(setting, '}');

    return pattern_is_literal(tail) ? str_trim(tail) : STR("");
}

static bool begins_with(struct str s, struct str head)
{
    return s.len >= head.len && str_equal_fold(str_slice(s, 0, head.len), head);
}

static bool ends_with(struct str s, struct str tail)
{
    return s.len >= tail.len && str_equal_fold(from(s, s.len - tail.len), tail);
}

bool pattern_allows(struct str setting, struct str value)
{
    if (pattern_is_literal(setting))
        return str_equal_fold(setting, value);
    return begins_with(value, head_of(setting)) && ends_with(value, tail_of(setting));
}

static struct str without_scheme(struct str url)
{
    ptrdiff_t at = str_find(url, STR("://"));

    return at < 0 ? url : from(url, (size_t)at + strlen("://"));
}

static struct str without_ending(struct str path)
{
    while (str_has_suffix(path, STR("/")))
        path.len--;
    if (ends_with(path, STR(".git")))
        path.len -= strlen(".git");
    return path;
}

char *repo_address(struct str url)
{
    struct str rest = without_scheme(str_trim(url));
    struct str authority = str_slice(rest, 0, span_until(rest, "/"));
    autobuf address = { 0 };
    int64_t port;

    rest = from(rest, authority.len - after_last(authority, '@').len);
    if (begins_with(rest, STR("ssh.")) || begins_with(rest, STR("altssh.")))
        rest = from(rest, span_until(rest, ".") + 1);

    size_t host_len = span_until(rest, ":/");
    struct str path = from(rest, host_len + 1);
    size_t port_len = span_until(path, ":/");
    if (host_len < rest.len && rest.ptr[host_len] == ':' &&
        str_to_int(str_slice(path, 0, port_len), &port))
        path = from(path, port_len + 1);
    if (str_has_prefix(path, STR("/")))
        path = from(path, 1);
    path = without_ending(path);

    buf_format(&address, "%.*s%s%.*s", (int)host_len, rest.ptr, path.len ? "/" : "", STR_ARG(path));
    for (size_t i = 0; i < address.len; i++)
        address.data[i] = (char)tolower((unsigned char)address.data[i]);
    return buf_take(&address);
}

/* The address so far. It is empty unless the head gets past the host, as what follows could make
 * anything before that a user's name. */
static char *head_address(struct str setting)
{
    struct str head = head_of(setting);
    struct str rest = without_scheme(head);
    bool past_host = span_until(rest, "/") < rest.len && !str_has_suffix(rest, STR(":/"));

    return past_host || pattern_is_literal(setting) ? repo_address(head) : xstrdup("");
}

bool pattern_allows_address(struct str setting, struct str address)
{
    autofree char *head = head_address(setting);

    if (pattern_is_literal(setting))
        return str_is(address, head);

    /* Only the end of the path is spelt alike in every form of a URL. */
    struct str path = after_last(tail_of(setting), ':');
    if (str_has_prefix(path, STR("//")))
        path = from(path, 2);
    if (span_until(path, "/") < path.len)
        path = from(path, span_until(path, "/"));
    return begins_with(address, str_of(head)) && ends_with(address, without_ending(path));
}

bool pattern_allows_host(struct str setting, struct str host)
{
    autofree char *head = head_address(setting);

    if (!*head)
        return !pattern_is_literal(setting);
    return str_equal((struct str){ head, strcspn(head, "/") }, host);
}
