/* match.c: runs translated patterns on PCRE2, within a limit on work. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <limits.h>
#include <pcre2.h>

#include "support/budget.h"
#include "support/regex.h"
#include "support/regex/translate.h"
#include "support/utf8.h"

#define MAX_PATTERN_BYTES 16384
#define MAX_FOLDED_CODE_POINTS ((size_t)32 << 20)
#define MAX_STEPS ((size_t)20000000)
#define MAX_HEAP_KIB (64 << 10)
#define MAX_VISITED_BYTES ((size_t)32 << 20)
#define CHARGED_FROM_BYTES ((size_t)64 << 10)
#define BYTES_PER_STEP 16
#define REPAIR_STEPS_PER_BYTE 8 /* which also bounds the memory of a repair */
#define REPAIR_BYTES_PER_BYTE 15

struct regex {
    char *source; /* what the groups' names point into */
    struct translation translation;
    pcre2_code *code;
};

struct regex_search {
    const struct regex *regex;
    struct str subject;
    /* Go matches a malformed byte as U+FFFD. For such a subject, PCRE2 is given a repaired copy,
     * and `origins` maps each of its offsets back. */
    struct buf repaired;
    uint32_t *origins;
    struct str text; /* the one or the other */
    pcre2_match_context *context;
    pcre2_match_data *groups;
    unsigned char *visited; /* a bit for each offset and join; NULL if that is too many */
    size_t row_bytes;
    size_t from;
    size_t last_end;
    size_t last_callout;
    size_t steps;
    size_t charged; /* to the set's memory budget */
};

static void *allocated(void *p)
{
    if (!p)
        abort();
    return p;
}

static int compile(struct regex *regex, struct err *err)
{
    const struct buf *pattern = &regex->translation.pattern;
    int error;
    PCRE2_SIZE offset;

    if (regex->translation.folded > MAX_FOLDED_CODE_POINTS)
        return err_set(err, "too many wide classes ignore case");
    /* The optimisations would skip callouts, and scan without being counted. */
    regex->code = pcre2_compile((PCRE2_SPTR)buf_text(pattern), pattern->len,
                                PCRE2_UTF | PCRE2_NO_START_OPTIMIZE | PCRE2_NO_AUTO_POSSESS, &error,
                                &offset, NULL);
    if (regex->code)
        return 0;

    char message[128];
    pcre2_get_error_message(error, (PCRE2_UCHAR *)message, sizeof(message));
    return err_set(err, "%s", message);
}

int regex_compile(struct str pattern, struct regex **out, struct err *err)
{
    if (pattern.len > MAX_PATTERN_BYTES)
        return err_set(err, "a regular expression has at most %d bytes", MAX_PATTERN_BYTES);

    struct regex *regex = xcalloc(1, sizeof(*regex));
    regex->source = str_dup(pattern);
    if (regex_translate((struct str){ regex->source, pattern.len }, &regex->translation, err) < 0 ||
        compile(regex, err) < 0) {
        regex_free(regex);
        return err_wrap(err, "regular expression `%.*s`", STR_ARG(pattern));
    }
    *out = regex;
    return 0;
}

void regex_free(struct regex *regex)
{
    if (!regex)
        return;
    pcre2_code_free(regex->code);
    translation_free(&regex->translation);
    free(regex->source);
    free(regex);
}

bool regex_is_valid(struct str pattern)
{
    CLEANUP(translation_free) struct translation translation = { 0 };
    struct err ignored;

    return pattern.len > MAX_PATTERN_BYTES ||
           regex_translate(pattern, &translation, &ignored) == 0 || translation.too_deep;
}

size_t regex_compile_steps(const struct regex *regex)
{
    size_t size = 0;

    pcre2_pattern_info(regex->code, PCRE2_INFO_SIZE, &size);
    return size + regex->translation.pattern.len + regex->translation.folded / 4;
}

/* Gives 0 to go on, 1 to backtrack, and an error to stop. */
static int on_callout(pcre2_callout_block *callout, void *arg)
{
    struct regex_search *search = arg;
    const struct translation *translation = &search->regex->translation;
    size_t at = callout->current_position;
    size_t moved = at > search->last_callout ? at - search->last_callout : 0;

    /* Between two callouts, PCRE2 may also try much of the pattern, or a long count, in vain. */
    search->steps +=
        1 + (moved + translation->longest_count) / BYTES_PER_STEP + translation->pattern.len / 256;
    search->last_callout = at;
    if (search->steps > MAX_STEPS)
        return PCRE2_ERROR_CALLOUT;
    if (callout->callout_number == 0 || !search->visited)
        return 0;

    unsigned char *byte =
        &search->visited[at * search->row_bytes + callout->callout_number / CHAR_BIT];
    unsigned char bit = 1U << callout->callout_number % CHAR_BIT;
    bool was_here = *byte & bit;
    *byte |= bit;
    return was_here;
}

/* False if the set has no room for them. Nothing is refunded before the search ends. */
static bool charge(struct regex_search *search, size_t bytes)
{
    if (bytes < CHARGED_FROM_BYTES)
        return true;
    if (!budget_try_charge(bytes))
        return false;
    search->charged += bytes;
    return true;
}

static void *on_allocate(size_t size, void *search)
{
    return charge(search, size) ? xmalloc(size) : NULL;
}

static void on_free(void *block, void *search UNUSED)
{
    free(block);
}

static void repair_subject(struct regex_search *search)
{
    struct str subject = search->subject;

    utf8_add_repaired(&search->repaired, subject);
    search->text = buf_str(&search->repaired);
    search->origins = xcalloc(search->text.len + 1, sizeof(*search->origins));
    for (size_t at = 0, to = 0; at < subject.len;) {
        int32_t code_point;

        at += utf8_decode(str_slice(subject, at, subject.len), &code_point);
        to += utf8_decode(str_slice(search->text, to, search->text.len), &code_point);
        search->origins[to] = (uint32_t)at;
    }
}

struct regex_search *regex_search_start(const struct regex *regex, struct str subject)
{
    struct regex_search *search = xcalloc(1, sizeof(*search));

    search->regex = regex;
    search->subject = search->text = subject.ptr ? subject : STR("");
    search->last_end = SIZE_MAX;
    bool is_malformed = !utf8_is_valid(subject);
    search->steps = subject.len * (is_malformed ? REPAIR_STEPS_PER_BYTE : 1);
    if (is_malformed && search->steps <= MAX_STEPS &&
        !charge(search, subject.len * REPAIR_BYTES_PER_BYTE))
        search->steps = MAX_STEPS + 1;
    if (is_malformed && search->steps <= MAX_STEPS)
        repair_subject(search);
    search->row_bytes = regex->translation.joins / CHAR_BIT + 1;
    if (search->text.len < MAX_VISITED_BYTES / search->row_bytes &&
        charge(search, (search->text.len + 1) * search->row_bytes))
        search->visited = xcalloc(search->text.len + 1, search->row_bytes);

    pcre2_general_context *memory =
        allocated(pcre2_general_context_create(on_allocate, on_free, search));
    search->groups = pcre2_match_data_create_from_pattern(regex->code, memory);
    search->context = allocated(pcre2_match_context_create(memory));
    pcre2_general_context_free(memory);
    pcre2_set_callout(search->context, on_callout, search);
    pcre2_set_heap_limit(search->context, MAX_HEAP_KIB);
    return search;
}

void regex_search_free(struct regex_search *search)
{
    if (!search)
        return;
    pcre2_match_context_free(search->context);
    pcre2_match_data_free(search->groups);
    buf_free(&search->repaired);
    free(search->origins);
    free(search->visited);
    budget_refund(search->charged);
    free(search);
}

static int match_once(struct regex_search *search, struct err *err)
{
    int status = PCRE2_ERROR_CALLOUT;

    if (search->steps <= MAX_STEPS && search->groups)
        status = pcre2_match(search->regex->code, (PCRE2_SPTR)search->text.ptr, search->text.len,
                             search->from, PCRE2_NO_UTF_CHECK, search->groups, search->context);
    if (status < 0 && status != PCRE2_ERROR_NOMATCH)
        return err_set(err,
                       "regular expression `%s`: too much work for a text of %zu bytes (the limit "
                       "is %zu steps and %d MiB)",
                       search->regex->source, search->subject.len, MAX_STEPS, MAX_HEAP_KIB >> 10);
    return status >= 0;
}

static size_t after_character(struct str text, size_t at)
{
    int32_t code_point;

    return at + (at < text.len ? utf8_decode(str_slice(text, at, text.len), &code_point) : 1);
}

int regex_search_next(struct regex_search *search, struct err *err)
{
    while (search->from <= search->text.len) {
        int found = match_once(search, err);

        if (found <= 0)
            return found;

        const PCRE2_SIZE *match = pcre2_get_ovector_pointer(search->groups);
        bool abuts = match[1] == search->last_end;

        /* The joins on the way to this match are no dead ends, and the next search starts here. */
        if (search->visited)
            memset(search->visited + match[1] * search->row_bytes, 0, search->row_bytes);
        search->from = match[0] == match[1] ? after_character(search->text, match[1]) : match[1];
        search->last_end = match[1];
        if (!abuts)
            return 1;
    }
    return 0;
}

size_t regex_search_steps(const struct regex_search *search)
{
    return search->steps;
}

struct str regex_search_group(const struct regex_search *search, size_t group)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(search->groups);

    if (group >= pcre2_get_ovector_count(search->groups) || offsets[2 * group] == PCRE2_UNSET)
        return (struct str){ 0 };

    size_t start = offsets[2 * group];
    size_t end = offsets[2 * group + 1];
    if (search->origins)
        return str_slice(search->subject, search->origins[start], search->origins[end]);
    return str_slice(search->subject, start, end);
}

struct str regex_search_named(const struct regex_search *search, struct str name)
{
    const struct translation *translation = &search->regex->translation;
    struct str found = { 0 };

    for (size_t i = 0; i < translation->names.count && !found.ptr; i++) {
        if (str_equal(translation->names.items[i].name, name))
            found = regex_search_group(search, translation->names.items[i].group);
    }
    return found;
}

int regex_matches(const struct regex *regex, struct str subject, struct err *err)
{
    struct regex_search *search = regex_search_start(regex, subject);
    int found = regex_search_next(search, err);

    regex_search_free(search);
    return found;
}
