#include "cli/lint/merges.h"

#include "cli/lint/outline.h"
#include "cli/lint/references.h"
#include "cli/lint/trial.h"

/* ---- Keys ---- */

static bool has_key(struct review *review, const json_t *outline, struct str key)
{
    struct str names[MAX_CHAIN];
    autobuf dotted = { 0 };
    autobuf token = { 0 };
    size_t count = 0;

    if (!str_has_prefix(key, STR("/")))
        return outline_find(outline, &key, 1).depth == 1;
    while (key.len > 0 && count < MAX_CHAIN) {
        json_pointer_next(&key, &token);
        buf_format(&dotted, "%s%s", count > 0 ? "." : "", buf_text(&token));
        names[count++] = arena_copy(&review->arena, buf_str(&token));
    }
    return review->dialect.go ? outline_find(outline, names, count).depth == count
                              : outline_has_dotted(outline, buf_str(&dotted));
}

/* The keys of labels and annotations hold dots and slashes of their own. */
static void write_pointer(struct buf *out, struct str dotted)
{
    size_t steps = str_has_prefix(dotted, STR("metadata.")) ? 2 : SIZE_MAX;

    buf_add_char(out, '/');
    for (size_t i = 0; i < dotted.len; i++) {
        char c = dotted.ptr[i];

        if (c == '/' || c == '~') {
            buf_add_text(out, c == '/' ? "~1" : "~0");
        } else if (c == '.' && steps > 0) {
            buf_add_char(out, '/');
            steps--;
        } else {
            buf_add_char(out, c);
        }
    }
}

static bool looks_like_path(const struct review *review, const json_t *outlines, struct str key)
{
    if (!review->dialect.go || str_has_prefix(key, STR("/")) || str_find(key, STR(".")) < 0)
        return false;
    for (size_t i = 0; i < json_array_size(outlines); i++) {
        if (outline_find(json_array_get(outlines, i), &key, 1).is_exact)
            return false;
    }
    return true;
}

/* False if it is reported. */
static bool check_key(struct review *review, struct spot spot, const json_t *outlines)
{
    struct str key = json_str(spot.json);
    autobuf pointer = { 0 };

    if (key.len == 0 || review_is_templated(review, key))
        return true;
    if (looks_like_path(review, outlines, key)) {
        write_pointer(&pointer, key);
        review_warn(review, spot, CHECK_MERGE_KEY,
                    "with goTemplate, the merge key \"%s\" is one name and no path, so every row "
                    "lacks it; write %s",
                    key.ptr, buf_text(&pointer));
        return false;
    }
    for (size_t i = 0; i < json_array_size(outlines); i++) {
        const json_t *outline = json_array_get(outlines, i);

        if (has_key(review, outline, key))
            continue;
        review_warn(review, spot, CHECK_MERGE_KEY,
                    "the merge key \"%s\" matches nothing in the rows of generators[%zu]%s",
                    key.ptr, i, review_suggest(review, outline_suggest(outline, key)));
        return false;
    }
    return true;
}

/* ---- Rows ---- */

static bool have_same_rows(const struct expansion *a, const struct expansion *b)
{
    for (size_t i = 0; i < expansion_count(a); i++) {
        if (!value_deep_equal(expansion_row(a, i), expansion_row(b, i)))
            return false;
    }
    return true;
}

static void check_child(struct review *review, struct spot spec, size_t index,
                        const struct expansion *base)
{
    struct spot children = spot_at(spec, "generators");
    struct spot child = spot_item(children, index);
    json_auto_t *pair =
        json_pack("{s{sOs[OO]}}", "merge", "mergeKeys", spot_at(spec, "mergeKeys").json,
                  "generators", json_array_get(children.json, 0), child.json);
    autotrial alone = { 0 };
    autotrial merged = { 0 };
    struct err err;

    if (trial_run(review, child.json, &alone, &err) == TRIAL_RAN &&
        expansion_count(alone.expansion) > 0 &&
        trial_run(review, pair, &merged, &err) == TRIAL_RAN &&
        have_same_rows(base, merged.expansion))
        review_warn(review, child, CHECK_MERGE_KEY,
                    "this generator changes no row of the first; compare their values for the "
                    "merge keys, where 1 is not \"1\"");
}

void merges_check(struct review *review, struct spot spec, const json_t *outlines, bool is_rendered)
{
    struct spot keys = spot_at(spec, "mergeKeys");
    const json_t *first = json_array_get(json_at(spec.json, "generators"), 0);
    bool are_keys_sound = json_array_size(keys.json) > 0;
    autotrial base = { 0 };
    struct err err;

    if (!are_keys_sound && !review_has(review, SEVERITY_ERROR, keys))
        review_error(review, keys, CHECK_MERGE_KEY, "a merge needs one or more mergeKeys");
    for (size_t i = 0; i < json_array_size(keys.json); i++)
        are_keys_sound &= check_key(review, spot_item(keys, i), outlines);
    if (!are_keys_sound || is_rendered || trial_run(review, first, &base, &err) != TRIAL_RAN)
        return;
    for (size_t i = 1; i < json_array_size(outlines) && expansion_count(base.expansion) > 0; i++)
        check_child(review, spec, i, base.expansion);
}
