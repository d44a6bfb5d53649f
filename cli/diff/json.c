/* json.c: the result as one JSON object, with a line for each Application. */
#include <stdio.h>

#include "cli/diff/formats.h"
#include "cli/report.h"
#include "support/json.h"
#include "support/utf8.h"

static const char *const actions[] = {
    [APP_DELETE] = "delete", [APP_MOVE] = "move", [APP_UPDATE] = "update",
    [APP_CREATE] = "create", [APP_SYNC] = "sync", [APP_STEP] = "step",
};
static const char *const states[] = {
    [APP_PLANNED] = "planned",
    [APP_HELD] = "held",
    [APP_WITHHELD] = "withheld",
};
static const char *const workloads[] = {
    [WORKLOADS_DELETED] = "deleted",
    [WORKLOADS_KEPT] = "kept",
    [WORKLOADS_ABANDONED] = "abandoned",
};
static const char *const automated_syncs[] = {
    [AUTOMATED_SYNC_GAINED] = "gained",
    [AUTOMATED_SYNC_LOST] = "lost",
};
static const char *const fates[] = {
    [SET_KEPT] = "kept",
    [SET_NEW] = "new",
    [SET_DELETED] = "deleted",
};

/* JSON lets some control characters stand in a string; a terminal would obey them. */
static void print_on_new_line(const char *separator, struct str json)
{
    autobuf out = { 0 };

    while (json.len > 0) {
        int32_t c;

        json = str_slice(json, utf8_decode(json, &c), json.len);
        if (report_is_control(c))
            buf_format(&out, "\\u%04x", (unsigned)c);
        else
            utf8_encode(&out, c);
    }
    printf("%s\n%s", separator, buf_text(&out));
}

/* NULL is left out. */
static void add_text(struct buf *out, const char *key, const char *text)
{
    autobuf quoted = { 0 };

    if (text)
        json_write_string(&quoted, str_of(text));
    json_write_member(out, key, buf_str(&quoted));
}

static void add_texts(struct buf *out, const char *key, const struct warnings *texts)
{
    json_write_member(out, key, STR("["));
    for (size_t i = 0; i < texts->count; i++) {
        buf_add_text(out, i ? "," : "");
        json_write_string(out, str_of(texts->items[i]));
    }
    buf_add_char(out, ']');
}

static void print_app(const struct app_diff *app, const char *separator)
{
    autobuf out = { 0 };
    autobuf scratch = { 0 };

    buf_add_char(&out, '{');
    add_text(&out, "name", app->name);
    add_text(&out, "action", actions[app->kind]);
    add_text(&out, "state", states[app->state]);
    add_text(&out, "reason", app->reason);
    add_text(&out, "workloads", app->kind == APP_DELETE ? workloads[app->workloads] : NULL);
    add_text(&out, "movedTo", app->receiver);
    add_text(&out, "replacedBy", app->replacement ? app->replacement->key : NULL);
    json_write_member(&out, "startsSync", app->starts_sync ? STR("true") : STR(""));
    if (steps_differ(app->rollout))
        buf_format(&out, ",\"stepBefore\":%d,\"stepAfter\":%d", app->rollout.step_before,
                   app->rollout.step_after);
    add_text(&out, "automatedSync", automated_syncs[app->rollout.automated_sync]);
    json_write_member(&out, "before", app_json_text(app->before, &scratch));
    json_write_member(&out, "after", app_json_text(app->after, &scratch));
    buf_add_char(&out, '}');
    print_on_new_line(separator, buf_str(&out));
}

static void add_gate_changes(struct buf *out, const struct set_diff *set_diff)
{
    json_write_member(out, "gates", STR("["));
    for (size_t i = 0; i < set_diff->gates.count; i++) {
        const struct gate_change *change = &set_diff->gates.items[i];
        autobuf item = { 0 };

        buf_add_char(&item, '{');
        add_text(&item, "gate", change->gate);
        add_text(&item, "before", change->before);
        add_text(&item, "after", change->after);
        json_write_member(&item, "loosened", change->is_loosened ? STR("true") : STR("false"));
        if (change->step_before || change->step_after)
            buf_format(&item, ",\"stepBefore\":%d,\"stepAfter\":%d", change->step_before,
                       change->step_after);
        add_text(&item, "stepName", change->step_name);
        buf_format(out, "%s%s}", i ? "," : "", buf_text(&item));
    }
    buf_format(out, "],\"underChangedGates\":%zu", set_diff->under_changed_gates);
}

static void print_set_diff(const struct set_diff *set_diff, const char *separator)
{
    autobuf out = { 0 };

    buf_add_char(&out, '{');
    add_text(&out, "applicationSet", set_diff->key);
    add_text(&out, "file", set_diff->file);
    add_text(&out, "fate", fates[set_diff->fate]);
    add_texts(&out, "errors", &set_diff->errors);
    add_texts(&out, "warnings", &set_diff->warnings);
    add_texts(&out, "notes", &set_diff->notes);
    add_gate_changes(&out, set_diff);
    buf_format(&out, ",\"unchanged\":%zu,\"applications\":[", set_diff->unchanged);
    print_on_new_line(separator, buf_str(&out));
    for (size_t i = 0; i < set_diff->apps.count; i++)
        print_app(&set_diff->apps.items[i], i ? "," : "");
    fputs("]}", stdout);
}

void diff_result_print_json(const struct diff_result *result)
{
    const struct totals *totals = &result->totals;
    autobuf messages = { 0 };

    fputs("{\"summary\":{", stdout);
    for (size_t kind = 0; kind < APP_KINDS; kind++)
        printf("\"%s\":%zu,", actions[kind], totals->planned[kind]);
    printf("\"changedGates\":%zu,\"loosenedGates\":%zu,\"underChangedGates\":%zu,",
           totals->changed_gates, totals->loosened_gates, totals->under_changed_gates);
    printf("\"deleteWithWorkloads\":%zu,\"deleteSets\":%zu,\"held\":%zu,\"withheld\":%zu,"
           "\"unchanged\":%zu,\"notShown\":%zu,\"errors\":%zu}",
           totals->with_workloads, totals->deleted_sets, totals->held, totals->withheld,
           totals->unchanged, totals->unshown, totals->error_count);
    buf_add_char(&messages, '{');
    add_texts(&messages, "errors", &result->errors);
    add_texts(&messages, "warnings", &result->warnings);
    print_on_new_line(",", str_slice(buf_str(&messages), 1, messages.len));
    fputs(",\"sets\":[", stdout);
    for (size_t i = 0; i < result->count; i++)
        print_set_diff(result->items[i], i ? "," : "");
    fputs("\n]}\n", stdout);
}
