/* spot.h: a part of a set, and where it stands in its file. Passed by copy. */
#pragma once
#include "support/yaml.h"

/* What is absent, or was never in the file, stands where its parent does. */
struct spot {
    const json_t *json; /* NULL if absent */
    const char *key;    /* NULL for an item of a list */
    const struct yaml_places *places;
    struct yaml_place start; /* of its key, or of the item: what tells spots apart */
    struct yaml_place place; /* what a finding points at: a scalar, or else `start` */
};

struct spot spot_of_document(const struct yaml_places *places, const json_t *object);

/* spot_at(set, "spec", "template"): a member at depth. As in Go, any letter case is found. */
#define spot_at(spot, ...) spot_at_path((spot), (const char *const[]){ __VA_ARGS__, NULL })
struct spot spot_at_path(struct spot spot, const char *const *keys);
struct spot spot_item(struct spot list, size_t index);

/* Neither absent nor null. */
static inline bool spot_is_set(struct spot spot)
{
    return spot.json && !json_is_null(spot.json);
}

/* The same spot, pointing at its key. */
struct spot spot_key(struct spot spot);
/* The same spot, pointing at a byte of `text`, the string that it points at. */
struct spot spot_within(struct spot spot, struct str text, size_t offset);

/* Takes "line L, column C: " off the front of an error, if it is there. */
bool spot_scan_place(struct str *error, struct yaml_place *out);

/* Follows the address that an error gained on its way up, such as
 * "generators[1].git: row 2: values.a: line 1, column 4: ", as far as it leads from `from`.
 * Appends what was not followed to `rest`. */
struct spot spot_follow(struct spot from, struct str error, struct buf *rest);
