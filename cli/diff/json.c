/* json.c: a forecast as one JSON object, with a line for each Application. */
#include <stdio.h>

#include "cli/diff/formats.h"
#include "cli/report.h"
#include "support/json.h"
#include "support/utf8.h"

static const char *const actions[] = {
    [EFFECT_DELETE] = "delete",
    [EFFECT_UPDATE] = "update",
    [EFFECT_CREATE] = "create",
    [EFFECT_SYNC] = "sync",
};
static const char *const states[] = {
    [EFFECT_PLANNED] = "planned",
    [EFFECT_HELD] = "held",
    [EFFECT_WITHHELD] = "withheld",
};
static const char *const workloads[] = {
    [WORKLOADS_DELETED] = "deleted",
    [WORKLOADS_KEPT] = "kept",
    [WORKLOADS_ABANDONED] = "abandoned",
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

static void print_effect(const struct effect *effect, const char *separator)
{
    autobuf out = { 0 };

    buf_add_char(&out, '{');
    add_text(&out, "name", effect->name);
    add_text(&out, "action", actions[effect->kind]);
    add_text(&out, "state", states[effect->state]);
    add_text(&out, "reason", effect->obstacle);
    add_text(&out, "workloads",
             effect->kind == EFFECT_DELETE ? workloads[effect->workloads] : NULL);
    add_text(&out, "replacedBy", effect->successor ? effect->successor->key : NULL);
    json_write_member(&out, "startsSync", effect->starts_sync ? STR("true") : STR(""));
    json_write_member(&out, "before", effect->before);
    json_write_member(&out, "after", effect->after);
    buf_add_char(&out, '}');
    print_on_new_line(separator, buf_str(&out));
}

static void print_outlook(const struct outlook *outlook, const char *separator)
{
    autobuf out = { 0 };

    buf_add_char(&out, '{');
    add_text(&out, "applicationSet", outlook->key);
    add_text(&out, "file", outlook->file);
    add_text(&out, "fate", fates[outlook->fate]);
    add_texts(&out, "errors", &outlook->errors);
    add_texts(&out, "warnings", &outlook->warnings);
    add_texts(&out, "notes", &outlook->notes);
    buf_format(&out, ",\"unchanged\":%zu,\"applications\":[", outlook->unchanged);
    print_on_new_line(separator, buf_str(&out));
    for (size_t i = 0; i < outlook->effects.count; i++)
        print_effect(&outlook->effects.items[i], i ? "," : "");
    fputs("]}", stdout);
}

void forecast_print_json(const struct forecast *forecast)
{
    const struct totals *totals = &forecast->totals;

    fputs("{\"summary\":{", stdout);
    for (size_t kind = 0; kind < EFFECT_KINDS; kind++)
        printf("\"%s\":%zu,", actions[kind], totals->planned[kind]);
    printf("\"deleteWithWorkloads\":%zu,\"held\":%zu,\"withheld\":%zu,\"unchanged\":%zu,"
           "\"errors\":%zu},\"sets\":[",
           totals->with_workloads, totals->held, totals->withheld, totals->unchanged,
           totals->faults);
    for (size_t i = 0; i < forecast->count; i++)
        print_outlook(forecast->items[i], i ? "," : "");
    fputs("\n]}\n", stdout);
}
