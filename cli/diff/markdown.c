/* markdown.c: a diff as a comment on a pull request: the totals, then each set's text. */
#include <stdio.h>

#include "cli/diff/formats.h"

enum {
    MAX_BLOCK_BYTES = 60000, /* in all; GitHub takes 65,536 characters */
    LEAST_SHARE = 1500,      /* of that, for one set */
};

/* The text of each set that has any. */
struct sections {
    struct buf *items;
    size_t count;
    size_t capacity;
};

static void sections_free(struct sections *sections)
{
    for (size_t i = 0; i < sections->count; i++)
        buf_free(&sections->items[i]);
    free(sections->items);
}

static bool has_deletions(const struct set_diff *set_diff)
{
    for (size_t i = 0; i < set_diff->apps.count; i++) {
        const struct app_diff *app = &set_diff->apps.items[i];

        if (app->kind == APP_DELETE && app->state != APP_WITHHELD)
            return true;
    }
    return set_diff->fate == SET_DELETED;
}

enum risk { RISK_DELETION, RISK_LOOSENED_GATE, RISK_NONE };

static enum risk risk_of(const struct set_diff *set_diff)
{
    if (has_deletions(set_diff))
        return RISK_DELETION;
    return set_diff_count_loosened(set_diff) ? RISK_LOOSENED_GATE : RISK_NONE;
}

static void add_sections(struct sections *sections, const struct diff_result *result,
                         enum risk risk)
{
    for (size_t i = 0; i < result->count; i++) {
        struct buf text = { 0 };

        if (risk_of(result->items[i]) == risk)
            text_add_set_diff(&text, result->items[i]);
        if (text.len)
            VECTOR_PUSH(sections, text);
    }
}

/* Longer than any run of backticks in the text, so that none ends the block. */
static size_t fence_length(struct str text)
{
    size_t length = 3;

    for (size_t i = 0, run = 0; i < text.len; i++) {
        run = text.ptr[i] == '`' ? run + 1 : 0;
        length = MAX(length, run + 1);
    }
    return length;
}

/* The whole lines at the start of `text` that fit, with their fences. */
static struct str fitting_lines(struct str text, size_t room)
{
    size_t fences = 2 * fence_length(str_slice(text, 0, MIN(text.len, room)));
    struct str start = str_slice(text, 0, MIN(text.len, room - MIN(fences, room / 3 * 2)));

    return str_slice(start, 0, str_find_last(start, '\n') + 1);
}

static void add_block(struct buf *out, struct str text, size_t room)
{
    struct str shown = fitting_lines(text, room);
    autobuf fence = { 0 };

    for (size_t i = fence_length(shown); i > 0; i--)
        buf_add_char(&fence, '`');
    buf_format(out, "\n%sdiff\n%.*s%s\n", buf_text(&fence), STR_ARG(shown), buf_text(&fence));
    if (shown.len < text.len)
        buf_add_text(out, "\n_Cut short; `appsetd diff` prints the rest._\n");
}

/* Each later section is guaranteed LEAST_SHARE bytes, and a section may use all the rest. */
static void add_blocks(struct buf *out, const struct sections *sections)
{
    size_t reserved = 0;

    for (size_t i = 0; i < sections->count; i++)
        reserved += MIN(sections->items[i].len, LEAST_SHARE);
    for (size_t i = 0; i < sections->count; i++) {
        struct str text = buf_str(&sections->items[i]);
        size_t left = MAX_BLOCK_BYTES - MIN(out->len, MAX_BLOCK_BYTES);

        if (left == 0) {
            buf_format(out, "\n_Sets not shown: %zu._\n", sections->count - i);
            return;
        }
        reserved -= MIN(text.len, LEAST_SHARE);
        add_block(out, text, MAX(left - MIN(left, reserved), LEAST_SHARE));
    }
}

void diff_result_print_markdown(const struct diff_result *result)
{
    const struct totals *totals = &result->totals;
    CLEANUP(sections_free) struct sections sections = { 0 };
    struct buf messages = { 0 };
    autobuf out = { 0 };

    buf_add_text(&out, "### Applications: ");
    text_add_totals(&out, totals);
    buf_add_char(&out, '\n');
    if (totals->planned[APP_DELETE])
        buf_format(&out, "\n> [!CAUTION]\n> **This deletes Applications%s.**\n",
                   totals->with_workloads ? " and their workloads" : "");
    if (totals->deleted_sets)
        buf_add_text(&out, "\n> [!CAUTION]\n> **This deletes an ApplicationSet.** No deletion "
                           "limit applies to its Applications.\n");
    if (totals->loosened_gates)
        buf_add_text(&out, "\n> [!WARNING]\n> **This removes or loosens a rollout gate.**\n");
    if (totals->held)
        buf_add_text(&out, "\n> [!WARNING]\n> Deletions past the limit will wait for approval.\n");
    if (totals->unshown)
        buf_add_text(
            &out,
            "\n> [!WARNING]\n> **Some changes are not shown, and may delete Applications.**\n");
    if (totals->error_count)
        buf_add_text(&out, "\n> [!WARNING]\n> There are errors, so this is not the whole plan.\n");

    /* Deletions come first, so that they are the last to be cut. */
    add_sections(&sections, result, RISK_DELETION);
    text_add_file_messages(&messages, result);
    if (messages.len)
        VECTOR_PUSH(&sections, messages);
    add_sections(&sections, result, RISK_LOOSENED_GATE);
    add_sections(&sections, result, RISK_NONE);
    add_blocks(&out, &sections);
    fputs(buf_text(&out), stdout);
}
