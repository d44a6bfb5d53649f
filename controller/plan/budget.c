#include "controller/plan/budget.h"

#include <inttypes.h>

#include "controller/plan/annotations.h"
#include "controller/plan/tally.h"
#include "support/map.h"

enum { WINDOW_SECONDS = 600, TOKEN_LENGTH = 12, REMEMBERED_TOKENS = 4 };

int deletion_limit_parse(const char *text, struct deletion_limit *out, struct err *err)
{
    struct deletion_limit limit = { .is_set = text && *text };
    struct str rest = str_of(text);
    struct str part = { 0 };
    bool has_count = false;
    bool has_percent = false;

    while (limit.is_set && str_split(&rest, ',', &part)) {
        part = str_trim(part);

        bool is_percent = str_has_suffix(part, STR("%"));
        int64_t *number = is_percent ? &limit.percent : &limit.count;
        bool *is_given = is_percent ? &has_percent : &has_count;
        part.len -= is_percent;
        if (*is_given || !str_to_int(part, number) || *number < 0 || limit.percent > 100)
            return err_set(err, "\"%s\" is not of the form 5, 20%% or 5,20%%", text);
        *is_given = true;
    }
    *out = limit;
    return 0;
}

void hold_memory_free(struct hold_memory *memory)
{
    json_decref(memory->tokens);
    *memory = (struct hold_memory){ 0 };
}

void budget_verdict_free(struct budget_verdict *verdict)
{
    free(verdict->allowed.items);
    free(verdict->held.items);
    free(verdict->record);
    free(verdict->message);
    *verdict = (struct budget_verdict){ 0 };
}

/* The record is "TIME:COUNT,TIME:COUNT". Counts the deletions since the start of the window that
 * ends at `end`, and copies their entries to `kept`. */
static int64_t count_recent(const char *record, int64_t end, struct buf *kept)
{
    struct str rest = str_of(record);
    struct str entry = { 0 };
    int64_t total = 0;

    while (str_split(&rest, ',', &entry)) {
        struct str count_text = entry;
        struct str time_text = { 0 };
        int64_t time = 0;
        int64_t count = 0;

        str_split(&count_text, ':', &time_text);
        if (!str_to_int(time_text, &time) || !str_to_int(count_text, &count) || count <= 0 ||
            count > INT32_MAX || time <= end - WINDOW_SECONDS)
            continue;
        total += count;
        buf_format(kept, "%.*s,", STR_ARG(entry));
    }
    return total;
}

/* Those made after a hold began do not count, or a mass rename would raise its own limit. */
static int64_t count_members(const struct map *family, int64_t held_since)
{
    const struct live *live;
    int64_t count = 0;

    map_foreach(family, live) {
        count += !live->terminating && !live->cleared_for_deletion &&
                 (!held_since || live->created_at < held_since);
    }
    return count;
}

static struct digest_hex token_of(const struct lives *lives)
{
    autobuf uids = { 0 };

    for (size_t i = 0; i < lives->count; i++)
        buf_format(&uids, "%s,", lives->items[i]->uid->text);

    struct digest_hex token = digest_hex(digest_of(buf_str(&uids)));
    token.text[TOKEN_LENGTH] = '\0';
    return token;
}

static void remember_token(struct hold_memory *memory, const char *token, const struct lives *lives)
{
    if (!memory->tokens)
        memory->tokens = json_object();
    if (json_object_get(memory->tokens, token))
        return;
    if (json_object_size(memory->tokens) == REMEMBERED_TOKENS)
        json_object_del(memory->tokens, json_object_iter_key(json_object_iter(memory->tokens)));

    json_t *uids = json_ensure_object(memory->tokens, token);
    for (size_t i = 0; i < lives->count; i++)
        json_object_set_new(uids, lives->items[i]->uid->text, json_true());
}

static char *describe_hold(const struct lives *held, int64_t recent, int64_t limit,
                           const char *token)
{
    CLEANUP(tally_free) struct tally names = { 0 };
    autobuf text = { 0 };

    for (size_t i = 0; i < held->count; i++)
        tally_add(&names, held->items[i]->name);
    buf_format(&text, "the deletion of %zu Application%s is held (", held->count,
               held->count == 1 ? "" : "s");
    tally_write_names(&text, &names);
    buf_format(&text, "): the limit is %" PRId64 " in ten minutes", limit);
    if (recent)
        buf_format(&text, ", and %" PRId64 " went already", recent);
    buf_format(&text, ". To go ahead, annotate the set with " APPROVE_DELETIONS_ANNOTATION "=%s",
               token);
    return buf_take(&text);
}

static void split_by_approval(const struct budget *budget, const struct lives *doomed,
                              struct hold_memory *memory, struct budget_verdict *verdict)
{
    /* After a restart, the token is known again only while it names exactly what is pending. */
    if (*budget->approval && strcmp(budget->approval, token_of(doomed).text) == 0)
        remember_token(memory, budget->approval, doomed);

    const json_t *approved = json_object_get(memory->tokens, budget->approval);
    for (size_t i = 0; i < doomed->count; i++) {
        struct live *live = doomed->items[i];
        struct lives *side =
            json_object_get(approved, live->uid->text) ? &verdict->allowed : &verdict->held;

        VECTOR_PUSH(side, live);
    }
}

void budget_judge(const struct budget *budget, const struct lives *doomed,
                  struct hold_memory *memory, struct budget_verdict *verdict)
{
    autobuf record = { 0 };

    /* The clock stands still during a hold, so that waiting does not end it. */
    int64_t recent =
        count_recent(budget->recent, memory->since ? memory->since : budget->now, &record);
    int64_t members = count_members(budget->family, memory->since) + recent;
    int64_t limit = MAX(budget->limit.count, members * budget->limit.percent / 100);

    split_by_approval(budget, doomed, memory, verdict);
    if (!budget->limit.is_set || recent + (int64_t)doomed->count <= limit) {
        for (size_t i = 0; i < verdict->held.count; i++)
            VECTOR_PUSH(&verdict->allowed, verdict->held.items[i]);
        verdict->held.count = 0;
    }
    if (budget->limit.is_set && verdict->allowed.count) {
        buf_format(&record, "%" PRId64 ":%zu", budget->now, verdict->allowed.count);
        verdict->record = buf_take(&record);
    }
    if (verdict->held.count == 0) {
        memory->since = 0;
        return;
    }

    struct digest_hex token = token_of(&verdict->held);
    remember_token(memory, token.text, &verdict->held);
    if (!memory->since)
        memory->since = budget->now;
    verdict->message =
        describe_hold(&verdict->held, recent + (int64_t)verdict->allowed.count, limit, token.text);
}
