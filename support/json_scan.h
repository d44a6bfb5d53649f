/* json_scan.h: finds the parts of JSON text without building a tree, so that what is never read
 * costs almost nothing. It follows strings and brackets and checks no more; json_parse() does. */
#pragma once
#include "support/json.h"

/* The length of the value that `text` starts with, or 0 if it is cut off or malformed. */
size_t json_scan_length(struct str text);

struct json_scan {
    struct str rest;
    bool malformed; /* the walk ended early */
    bool started;
    char closer; /* the bracket that is still to come */
};

/* Starts a walk over an object's members or an array's items. Anything else has none. */
struct json_scan json_scan_start(struct str text);
/* `key` is as written, without its quotes; `value` is JSON text. */
bool json_scan_member(struct json_scan *scan, struct str *key, struct str *value);
bool json_scan_item(struct json_scan *scan, struct str *value);

/* The JSON text of a member at depth, or an empty str. */
#define json_scan_at(text, ...) json_scan_path((text), (const char *const[]){ __VA_ARGS__, NULL })
struct str json_scan_path(struct str text, const char *const *keys);

/* json_scan_pick(text, { "spec", &spec }, { "status", &status }): the JSON text of several members
 * in one walk. The place of an absent one is left alone. */
struct json_pick {
    const char *key;
    struct str *value;
};
#define json_scan_pick(text, ...)                                                                  \
    json_scan_picks((text), (const struct json_pick[]){ __VA_ARGS__, { 0 } })
void json_scan_picks(struct str text, const struct json_pick *picks);

/* What is between the quotes of a JSON string, still escaped; empty for any other value. */
struct str json_scan_unquote(struct str value);

/* As json_parse(), keeping only the members that `keep` names. `keep` mirrors the objects of the
 * text, true keeping a whole member, and applies to each item of an array:
 * {"name": true, "owner": {"login": true}}. */
int json_parse_only(struct str text, const json_t *keep, json_t **out, struct err *err);
