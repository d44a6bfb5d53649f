#include "controller/webhook/pattern.h"

#include "support/buf.h"
#include "support/scan.h"

/* What starts a tag or a variable. */
#define OPENERS "{$"

static bool has_any(struct str s, const char *characters)
{
    scan_until(&s, characters);
    return s.len > 0;
}

static struct str after_last(struct str s, char c)
{
    return str_slice(s, (size_t)(str_find_last(s, c) + 1), s.len);
}

static bool begins_with(struct str s, struct str head)
{
    return s.len >= head.len && str_equal_fold(str_slice(s, 0, head.len), head);
}

static bool ends_with(struct str s, struct str tail)
{
    return s.len >= tail.len && str_equal_fold(str_slice(s, s.len - tail.len, s.len), tail);
}

bool pattern_is_literal(struct str setting)
{
    return !has_any(setting, OPENERS);
}

static struct str head_of(struct str setting)
{
    return str_trim(scan_until(&setting, OPENERS));
}

static struct str tail_of(struct str setting)
{
    struct str tail = after_last(setting, '}');

    return pattern_is_literal(tail) ? str_trim(tail) : STR("");
}

bool pattern_allows(struct str setting, struct str value)
{
    if (pattern_is_literal(setting))
        return str_equal_fold(setting, value);
    return begins_with(value, head_of(setting)) && ends_with(value, tail_of(setting));
}

static struct str without_scheme(struct str url)
{
    struct str rest = url;

    scan_run(&rest, LETTERS "+");
    return scan_prefix(&rest, "://") ? rest : url;
}

static struct str without_ending(struct str path)
{
    path = str_trim_end(path, '/');
    if (ends_with(path, STR(".git")))
        path.len -= strlen(".git");
    return path;
}

/* Takes the user, the host and the port. */
static struct str scan_host(struct str *rest)
{
    struct str ahead = *rest;
    struct str authority = scan_until(&ahead, "/");

    scan_bytes(rest, authority.len - after_last(authority, '@').len);
    if (!scan_prefix(rest, "ssh."))
        scan_prefix(rest, "altssh.");

    struct str host = scan_until(rest, ":/");
    ahead = *rest;
    if (scan_one(&ahead, ":") && scan_run(&ahead, DIGITS).len > 0 &&
        (ahead.len == 0 || scan_sees(ahead, ":/")))
        *rest = ahead;
    scan_run(rest, ":/");
    return host;
}

char *repo_address(struct str url)
{
    struct str rest = without_scheme(str_trim(url));
    struct str host = scan_host(&rest);
    struct str path = without_ending(rest);

    return text_lower(xformat("%.*s%s%.*s", STR_ARG(host), path.len > 0 ? "/" : "", STR_ARG(path)));
}

/* The address so far. It is empty unless the head gets past the host, as what follows could make
 * anything before that a user's name. */
static char *head_address(struct str setting)
{
    struct str head = head_of(setting);
    bool past_host = has_any(without_scheme(head), "/") && !str_has_suffix(head, STR(":/"));

    return past_host || pattern_is_literal(setting) ? repo_address(head) : xstrdup("");
}

/* Only the end of the path is spelt alike in every form of a URL. */
static struct str tail_path(struct str setting)
{
    struct str tail = after_last(tail_of(setting), ':');

    scan_prefix(&tail, "//");
    if (has_any(tail, "/"))
        scan_until(&tail, "/");
    return without_ending(tail);
}

bool pattern_allows_address(struct str setting, struct str address)
{
    autofree char *head = head_address(setting);

    if (pattern_is_literal(setting))
        return str_is(address, head);
    return begins_with(address, str_of(head)) && ends_with(address, tail_path(setting));
}

bool pattern_allows_host(struct str setting, struct str host)
{
    autofree char *head = head_address(setting);

    if (!*head)
        return !pattern_is_literal(setting);
    return str_equal((struct str){ head, strcspn(head, "/") }, host);
}
