#include "support/json_scan.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static struct str skip_space(struct str s)
{
    size_t at = 0;

    while (at < s.len && is_space(s.ptr[at]))
        at++;
    return str_slice(s, at, s.len);
}

static size_t string_length(struct str text)
{
    for (size_t at = 1; at < text.len; at++) {
        if (text.ptr[at] == '"')
            return at + 1;
        at += text.ptr[at] == '\\';
    }
    return 0;
}

/* A walk to the bracket that closes a container. */
struct walk {
    size_t at;
    size_t depth;
    bool in_string;
};

/* Walks up to `end`; true once past the closing bracket. */
static bool walk_bytes(struct walk *walk, struct str text, size_t end)
{
    while (walk->at < end) {
        char c = text.ptr[walk->at++];

        if (c == '"')
            walk->in_string = !walk->in_string;
        else if (walk->in_string)
            walk->at += c == '\\';
        else if (c == '{' || c == '[')
            walk->depth++;
        else if ((c == '}' || c == ']') && --walk->depth == 0)
            return true;
    }
    return false;
}

#ifdef __SSE2__
enum { BLOCK = 64 };

/* A bit for each byte of a block that equals `c` once `folded` is set in it. */
static uint64_t positions_of(const char *block, char c, char folded)
{
    uint64_t positions = 0;

    for (size_t i = 0; i < BLOCK; i += sizeof(__m128i)) {
        __m128i bytes =
            _mm_or_si128(_mm_loadu_si128((const void *)(block + i)), _mm_set1_epi8(folded));

        positions |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(c))) << i;
    }
    return positions;
}

/* The backslashes of a block that escape the next byte, rather than being escaped. */
static uint64_t escapes_in(const char *block)
{
    uint64_t escapes = 0;

    for (uint64_t left = positions_of(block, '\\', 0); left;) {
        uint64_t first = left & -left;

        escapes |= first;
        left &= ~(first | first << 1);
    }
    return escapes;
}

/* As walk_bytes(), over one block. An Application's status is mostly strings, and this visits
 * only the brackets between them. */
static bool walk_block(struct walk *walk, struct str text)
{
    const char *block = text.ptr + walk->at;
    uint64_t escapes = escapes_in(block);

    /* A running XOR of the quotes marks the bytes inside strings. */
    uint64_t inside = positions_of(block, '"', 0) & ~(escapes << 1);
    for (unsigned shift = 1; shift < BLOCK; shift *= 2)
        inside ^= inside << shift;
    if (walk->in_string)
        inside = ~inside;
    /* Outside a string, a backslash escapes nothing. */
    if (escapes & ~inside)
        return walk_bytes(walk, text, walk->at + BLOCK);

    /* '[' and ']' differ from '{' and '}' in one bit. */
    uint64_t opening = positions_of(block, '{', '{' ^ '[');
    uint64_t brackets = (opening | positions_of(block, '}', '}' ^ ']')) & ~inside;
    for (; brackets; brackets &= brackets - 1) {
        int at = __builtin_ctzll(brackets);

        walk->depth += 2 * (opening >> at & 1) - 1;
        if (walk->depth == 0) {
            walk->at += at + 1;
            return true;
        }
    }
    walk->in_string = inside >> (BLOCK - 1);
    walk->at += BLOCK + (escapes >> (BLOCK - 1));
    return false;
}
#endif

static size_t container_length(struct str text)
{
    struct walk walk = { 0 };

#ifdef __SSE2__
    while (walk.at + BLOCK <= text.len)
        if (walk_block(&walk, text))
            return walk.at;
#endif
    return walk_bytes(&walk, text, text.len) ? walk.at : 0;
}

size_t json_scan_length(struct str text)
{
    size_t at = 0;

    if (text.len == 0)
        return 0;
    if (text.ptr[0] == '"')
        return string_length(text);
    if (text.ptr[0] == '{' || text.ptr[0] == '[')
        return container_length(text);
    while (at < text.len && !is_space(text.ptr[at]) && !strchr(",:]}[{\"", text.ptr[at]))
        at++;
    return at;
}

/* Takes `c` and the space after it. */
static bool take(struct json_scan *scan, char c)
{
    if (scan->rest.len == 0 || scan->rest.ptr[0] != c)
        return false;
    scan->rest = skip_space(str_slice(scan->rest, 1, scan->rest.len));
    return true;
}

static bool take_value(struct json_scan *scan, struct str *value)
{
    size_t length = json_scan_length(scan->rest);

    *value = str_slice(scan->rest, 0, length);
    scan->rest = skip_space(str_slice(scan->rest, length, scan->rest.len));
    return length > 0;
}

static bool give_up(struct json_scan *scan)
{
    *scan = (struct json_scan){ .malformed = true };
    return false;
}

struct json_scan json_scan_start(struct str text)
{
    struct json_scan scan = { .rest = skip_space(text) };

    if (take(&scan, '{'))
        scan.closer = '}';
    else if (take(&scan, '['))
        scan.closer = ']';
    return scan;
}

/* Steps to the next member or item; false at the end. */
static bool advance(struct json_scan *scan, char closer)
{
    if (scan->closer != closer)
        return false;
    if (take(scan, closer)) {
        scan->closer = 0;
        return false;
    }
    if (scan->started && !take(scan, ','))
        return give_up(scan);
    scan->started = true;
    return true;
}

bool json_scan_member(struct json_scan *scan, struct str *key, struct str *value)
{
    if (!advance(scan, '}'))
        return false;
    if (!take_value(scan, key) || key->ptr[0] != '"' || !take(scan, ':') ||
        !take_value(scan, value))
        return give_up(scan);
    *key = json_scan_unquote(*key);
    return true;
}

bool json_scan_item(struct json_scan *scan, struct str *value)
{
    return advance(scan, ']') && (take_value(scan, value) || give_up(scan));
}

struct str json_scan_path(struct str text, const char *const *keys)
{
    for (; *keys; keys++) {
        struct json_scan scan = json_scan_start(text);
        struct str key = { 0 };

        do {
            if (!json_scan_member(&scan, &key, &text))
                return STR("");
        } while (!str_is(key, *keys));
    }
    return text;
}

void json_scan_picks(struct str text, const struct json_pick *picks)
{
    struct json_scan scan = json_scan_start(text);
    struct str key = { 0 };
    struct str value = { 0 };

    while (json_scan_member(&scan, &key, &value))
        for (const struct json_pick *pick = picks; pick->key; pick++)
            if (str_is(key, pick->key))
                *pick->value = value;
}

struct str json_scan_unquote(struct str value)
{
    return value.len >= 2 && value.ptr[0] == '"' ? str_slice(value, 1, value.len - 1) : STR("");
}
