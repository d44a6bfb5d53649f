/* json.h: jansson, made to read what Go reads and write what Go writes. */
#pragma once
#include <jansson.h>

#include "support/arena.h"
#include "support/buf.h"
#include "support/err.h"

/* Any JSON value; *out is a new reference. As in Go, an integer beyond int64 is a real, and lone
 * surrogates and malformed UTF-8 become U+FFFD. So does NUL in a key, which jansson cannot hold. */
int json_parse(struct str text, json_t **out, struct err *err);

/* Compact, with sorted keys and Go's numbers and escapes: the bytes that the API server writes. */
void json_write(struct buf *out, const json_t *json);
void json_write_string(struct buf *out, struct str s);
/* The same, with <, > and & left as they are. */
void json_write_raw_string(struct buf *out, struct str s);
/* Adds JSON text as a member of the object that is open at the end of `out`, unless it is empty. */
void json_write_member(struct buf *out, const char *key, struct str value);
/* `number` must be finite. */
void json_write_real(struct buf *out, double number);

/* As json_equal(), but 1 equals 1.0, and NULL equals NULL. */
bool json_same(const json_t *a, const json_t *b);

/* json_at(set, "spec", "template"): a borrowed member at depth, or NULL. Accepts NULL. */
#define json_at(json, ...) json_at_path((json), (const char *const[]){ __VA_ARGS__, NULL })
json_t *json_at_path(const json_t *json, const char *const *keys);

/* The member `name`, else the last one that is spelt so in another case; NULL if there is none. */
json_t *json_at_any_case(const json_t *object, const char *name);
/* Takes the first token off a JSON Pointer, which starts with "/", and unescapes it. */
void json_pointer_next(struct str *pointer, struct buf *token);

/* The string at that path, or "" if there is none. */
#define json_text_at(json, ...) json_text(json_at((json), __VA_ARGS__))
NONNULL_RESULT const char *json_text(const json_t *json);
struct str json_str(const json_t *json);

/* A new string of any bytes; json_write() replaces malformed UTF-8. */
json_t *json_from_str(struct str s);

/* The object at `key`, which is made if the member is absent or of another type. Borrowed. */
json_t *json_ensure_object(json_t *object, const char *key);

/* A new reference to a tree that its holders agree not to change. They may be on several threads,
 * and json_incref() makes a plain read of the count, which is SIZE_MAX for true, false and null. */
static inline json_t *json_share(const json_t *json)
{
    json_t *shared = (json_t *)json;

    if (shared && __atomic_load_n(&shared->refcount, __ATOMIC_RELAXED) != SIZE_MAX)
        __atomic_add_fetch(&shared->refcount, 1, __ATOMIC_RELAXED);
    return shared;
}

/* Steals `json` for as long as `arena` lasts, and returns it. */
json_t *json_hold(struct arena *arena, json_t *json);

/* A new object with the members of `object`, which may be NULL, and `value` under `key`. Steals
 * `value`; NULL leaves the key out. */
json_t *json_with(const json_t *object, const char *key, json_t *value);

/* The keys in bytewise order, NULL-terminated. They are borrowed; the caller frees the array. */
NONNULL_RESULT const char **json_sorted_keys(const json_t *object);

/* Roughly the bytes that the tree takes. What it holds twice counts twice. Accepts NULL. */
size_t json_footprint(const json_t *json);
/* A guess at what the values of a JSON or YAML text will take, from its punctuation. The bytes of
 * strings, and what aliases stand for, come on top. */
size_t json_guess_footprint(struct str text);
/* Refuses a text for which that guess is over `most` bytes. */
int json_check_footprint(struct str text, size_t most, struct err *err);

/* "a string", "a number", "a boolean", "a list", "an object" or "null", for messages. */
const char *json_type_name(const json_t *json);

/* As json_object_foreach(), over a const object or NULL. Declare `key` and `value` first. */
#define json_members(object, key, value) json_object_foreach((json_t *)(object), key, value)
