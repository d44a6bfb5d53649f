/* text.c: the result as a unified diff. Between the hunks, headings and notes start with "!" or
 * "#". */
#include <stdio.h>
#include <unistd.h>

#include "cli/diff/formats.h"
#include "cli/diff/groups.h"
#include "cli/report.h"

enum { NAMES_IN_HEADING = 5, LISTED_CREATIONS = 20 };

/* Terminals' SGR parameters. */
#define PLAIN ""
#define BOLD "1"
#define FAINT "2"
#define RED "31"
#define GREEN "32"
#define YELLOW "33"
#define CYAN "36"
#define ALARM "1;37;41"

struct page {
    struct buf *out;
    bool has_colour;
    bool has_messages; /* errors and warnings too */
};

PRINTF(3, 4)
static void add_line(const struct page *page, const char *style, const char *format, ...)
{
    bool is_styled = page->has_colour && *style;
    autobuf text = { 0 };
    va_list arguments;

    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);
    if (is_styled)
        buf_format(page->out, "\033[%sm", style);
    report_add_printable(page->out, buf_str(&text));
    buf_add_text(page->out, is_styled ? "\033[0m\n" : "\n");
}

/* ---- One group ---- */

static void add_names(struct buf *out, const struct group *group)
{
    size_t shown = MIN(group->count, NAMES_IN_HEADING);

    for (size_t i = 0; i < shown; i++)
        buf_format(out, "%s%s", i ? ", " : ": ", group->items[i]->name);
    if (shown < group->count)
        buf_format(out, " and %zu more", group->count - shown);
}

static void add_summary(struct buf *out, const struct group *group)
{
    static const char *const verbs[] = {
        [APP_DELETE] = "DELETE", [APP_MOVE] = "MOVE", [APP_UPDATE] = "change",
        [APP_CREATE] = "create", [APP_SYNC] = "sync", [APP_STEP] = "change the step of",
    };
    /* For one, and for several. */
    static const char *const workloads[][2] = {
        [WORKLOADS_DELETED] = { " AND ITS WORKLOADS", " AND THEIR WORKLOADS" },
        [WORKLOADS_KEPT] = { "; its workloads stay", "; their workloads stay" },
        [WORKLOADS_ABANDONED] = { "; its workloads stay, as Argo CD no longer has its cluster",
                                  "; their workloads stay, as Argo CD no longer has their "
                                  "clusters" },
    };
    const struct app_diff *first = group->items[0];
    bool is_many = group->count > 1;

    buf_format(out, "%s %s%zu Application%s", verbs[first->kind],
               first->kind == APP_UPDATE && first->starts_sync ? "and sync " : "", group->count,
               is_many ? "s" : "");
    if (first->kind == APP_DELETE) {
        buf_add_text(out, workloads[first->workloads][is_many]);
    } else if (first->kind == APP_CREATE && is_many) {
        buf_add_text(out, " that differ only in name and destination");
    } else if (first->kind == APP_MOVE) {
        buf_format(out, " to the set %s", first->receiver);
        add_names(out, group);
    } else {
        buf_add_text(out, first->kind == APP_UPDATE && is_many ? " in the same way" : "");
        add_names(out, group);
    }
}

static void add_heading(const struct page *page, const struct group *group)
{
    const struct app_diff *first = group->items[0];
    autobuf summary = { 0 };

    add_summary(&summary, group);
    if (first->state == APP_WITHHELD)
        add_line(page, YELLOW, "# withheld, as %s: %s", first->reason, buf_text(&summary));
    else if (first->state == APP_HELD)
        add_line(page, BOLD ";" YELLOW, "! HELD for approval: %s", buf_text(&summary));
    else if (first->kind == APP_DELETE)
        add_line(page, ALARM, "! %s", buf_text(&summary));
    else
        add_line(page, BOLD, "# %s", buf_text(&summary));
}

static void add_step(struct buf *out, int step)
{
    if (step > 0)
        buf_format(out, "step %d", step);
    else
        buf_add_text(out, "no step");
}

static void add_rollout_change(const struct page *page, struct rollout_change change)
{
    autobuf steps = { 0 };

    add_step(&steps, change.step_before);
    buf_add_text(&steps, " to ");
    add_step(&steps, change.step_after);
    if (steps_differ(change))
        add_line(page, YELLOW, "# rollout: from %s", buf_text(&steps));
    if (change.automated_sync == AUTOMATED_SYNC_GAINED)
        add_line(page, BOLD ";" YELLOW,
                 "! automated sync is turned ON, as RollingSync is gone: Argo CD syncs at once");
    if (change.automated_sync == AUTOMATED_SYNC_LOST)
        add_line(page, YELLOW, "# automated sync is turned off, as RollingSync is new");
}

static void add_replacement(struct buf *out, const struct app_diff *app)
{
    const struct app_diff *replacement = app->replacement;

    if (strcmp(replacement->key, app->key) == 0)
        buf_add_text(out, ": deleted, then created anew");
    else
        buf_format(out, ": renamed to %s", replacement->name);
    if (replacement->set_diff != app->set_diff)
        buf_format(out, " by the set %s", replacement->set_diff->key);
}

/* What will not happen has no colour of its own. */
static const char *style_for(const struct group *group, const char *style)
{
    return group->items[0]->state == APP_WITHHELD ? FAINT : style;
}

static void add_deletions(const struct page *page, const struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct app_diff *app = group->items[i];
        autobuf suffix = { 0 };

        if (app->replacement)
            add_replacement(&suffix, app);
        add_line(page, style_for(group, RED), "- %s (%s)%s", app->name, app->destination,
                 buf_text(&suffix));
    }
}

static void add_creations(const struct page *page, const struct group *group)
{
    size_t shown = MIN(group->count, LISTED_CREATIONS);

    for (size_t i = 0; i < shown; i++)
        add_line(page, style_for(group, GREEN), "+ %s (%s)", group->items[i]->name,
                 group->items[i]->destination);
    if (shown < group->count)
        add_line(page, style_for(group, GREEN), "+ and %zu more", group->count - shown);
}

static const char *style_of_mark(char mark)
{
    if (mark == ' ')
        return PLAIN;
    if (mark == '@')
        return CYAN;
    return mark == '+' ? GREEN : RED;
}

static void add_hunks(const struct page *page, const struct group *group)
{
    const struct app_diff *first = group->items[0];
    struct str rest = str_of(group->hunks);
    struct str line = { 0 };

    add_line(page, style_for(group, BOLD), "--- %s",
             first->kind == APP_CREATE ? "/dev/null" : first->key);
    add_line(page, style_for(group, BOLD), "+++ %s", first->key);
    while (rest.len && str_split(&rest, '\n', &line))
        add_line(page, style_for(group, style_of_mark(line.ptr[0])), "%.*s", STR_ARG(line));
}

static void add_group(const struct page *page, const struct group *group)
{
    enum app_diff_kind kind = group->items[0]->kind;

    buf_add_char(page->out, '\n');
    add_heading(page, group);
    add_rollout_change(page, group->items[0]->rollout);
    if (kind == APP_DELETE)
        add_deletions(page, group);
    if (kind == APP_CREATE && group->count > 1)
        add_creations(page, group);
    if (*group->hunks)
        add_hunks(page, group);
}

/* ---- Sets ---- */

static void add_gate_change(const struct page *page, const struct gate_change *change)
{
    autobuf text = { 0 };

    if (change->step_before || change->step_after) {
        add_step(&text, change->step_before ? change->step_before : change->step_after);
        if (change->step_name)
            buf_format(&text, " (%s)", change->step_name);
        if (!change->step_before || !change->step_after)
            buf_add_text(&text, change->step_after ? ", which is new" : ", which is gone");
        else if (change->step_before != change->step_after)
            buf_format(&text, ", now step %d", change->step_after);
        buf_add_text(&text, ": ");
    }
    if (change->before && change->after)
        buf_format(&text, "%s: from %s to %s", change->gate, change->before, change->after);
    else if (change->before)
        buf_format(&text, "%s: %s is removed", change->gate, change->before);
    else
        buf_format(&text, "%s: %s is added", change->gate, change->after);
    if (change->is_loosened)
        add_line(page, BOLD ";" YELLOW, "! gate LOOSENED: %s", buf_text(&text));
    else
        add_line(page, YELLOW, "# gate changed: %s", buf_text(&text));
}

/* Adds nothing for a set of which there is nothing to say. */
static void add_set_diff(const struct page *page, const struct set_diff *set_diff)
{
    static const char *const fates[] = {
        [SET_KEPT] = "",
        [SET_NEW] = " is new",
        [SET_DELETED] = " IS DELETED",
    };
    CLEANUP(groups_free) struct groups groups = { 0 };
    size_t errors = page->has_messages ? set_diff->errors.count : 0;
    size_t warnings = page->has_messages ? set_diff->warnings.count : 0;

    if (set_diff->apps.count + set_diff->gates.count + set_diff->notes.count + errors + warnings ==
            0 &&
        set_diff->fate != SET_DELETED)
        return;
    add_line(page, set_diff->fate == SET_DELETED ? ALARM : BOLD, "=== ApplicationSet %s%s",
             set_diff->key, fates[set_diff->fate]);
    for (size_t i = 0; i < errors; i++)
        add_line(page, RED, "! error: %s", set_diff->errors.items[i]);
    for (size_t i = 0; i < warnings; i++)
        add_line(page, YELLOW, "# warning: %s", set_diff->warnings.items[i]);
    for (size_t i = 0; i < set_diff->notes.count; i++)
        add_line(page, YELLOW, "# note: %s", set_diff->notes.items[i]);
    for (size_t i = 0; i < set_diff->gates.count; i++)
        add_gate_change(page, &set_diff->gates.items[i]);
    groups_make(&groups, set_diff);
    for (size_t i = 0; i < groups.count; i++)
        add_group(page, groups.items[i]);
}

void text_add_set_diff(struct buf *out, const struct set_diff *set_diff)
{
    add_set_diff(&(struct page){ .out = out, .has_messages = true }, set_diff);
}

void text_add_file_messages(struct buf *out, const struct diff_result *result)
{
    const struct page page = { .out = out };

    for (size_t i = 0; i < result->errors.count; i++)
        add_line(&page, PLAIN, "! error: %s", result->errors.items[i]);
    for (size_t i = 0; i < result->warnings.count; i++)
        add_line(&page, PLAIN, "# warning: %s", result->warnings.items[i]);
}

void text_add_totals(struct buf *out, const struct totals *totals)
{
    const size_t *planned = totals->planned;

    buf_format(out, "%zu to create, %zu to change, %zu to delete", planned[APP_CREATE],
               planned[APP_UPDATE], planned[APP_DELETE]);
    if (planned[APP_DELETE])
        buf_format(out, " (%zu with workloads)", totals->with_workloads);
    if (planned[APP_MOVE])
        buf_format(out, ", %zu to move", planned[APP_MOVE]);
    if (planned[APP_SYNC])
        buf_format(out, ", %zu to sync", planned[APP_SYNC]);
    if (planned[APP_STEP])
        buf_format(out, ", %zu to change step", planned[APP_STEP]);
    if (totals->held)
        buf_format(out, ", %zu held", totals->held);
    if (totals->withheld)
        buf_format(out, ", %zu withheld", totals->withheld);
    if (totals->under_changed_gates)
        buf_format(out, ", %zu under changed gates", totals->under_changed_gates);
    buf_format(out, ", %zu unchanged", totals->unchanged);
    if (totals->changed_gates)
        buf_format(out, "; %zu gate%s changed (%zu loosened)", totals->changed_gates,
                   totals->changed_gates == 1 ? "" : "s", totals->loosened_gates);
    if (totals->deleted_sets)
        buf_format(out, "; %zu ApplicationSet%s deleted", totals->deleted_sets,
                   totals->deleted_sets == 1 ? "" : "s");
    if (totals->unshown)
        buf_format(out, "; %zu change%s not shown", totals->unshown,
                   totals->unshown == 1 ? "" : "s");
    if (totals->error_count)
        buf_format(out, "; %zu error%s", totals->error_count, totals->error_count == 1 ? "" : "s");
}

void diff_result_print_text(const struct diff_result *result)
{
    autobuf out = { 0 };
    autobuf totals = { 0 };
    struct page page = { .out = &out, .has_colour = report_may_colour(STDOUT_FILENO) };

    for (size_t i = 0; i < result->count; i++) {
        add_set_diff(&page, result->items[i]);
        if (out.len)
            puts(buf_text(&out));
        buf_truncate(&out, 0);
    }
    text_add_totals(&totals, &result->totals);
    add_line(&page, BOLD, "%s", buf_text(&totals));
    fputs(buf_text(&out), stdout);
}
