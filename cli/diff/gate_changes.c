#include "cli/diff/gate_changes.h"

#include <inttypes.h>

#include "cli/dependency_graph.h"
#include "controller/annotations.h"

/* One version of a set. */
struct side {
    struct strategy strategy;
    struct gates gates;
    bool has_bad_steps;
    bool has_bad_dependency;
};

struct gate_comparison {
    struct arena *arena;
    struct set_diff *set_diff;
    struct side before;
    struct side after;
};

static void side_read(struct side *side, const json_t *annotations, const json_t *strategy)
{
    struct str rollout = json_str(json_at(annotations, ROLLOUT_ANNOTATION));
    struct str depends_on = json_str(json_at(annotations, DEPENDS_ON_ANNOTATION));
    struct err reported_elsewhere;

    strategy_read(&side->strategy, strategy, true);
    /* With no steps nothing is gated or stopped, whatever the annotation says. */
    side->has_bad_steps =
        side->strategy.steps &&
        gates_read_steps(&side->gates, rollout, &side->strategy, &reported_elsewhere) < 0;
    side->has_bad_dependency =
        gates_read_dependencies(&side->gates, depends_on, &reported_elsewhere) < 0;
}

static void side_free(struct side *side)
{
    strategy_free(&side->strategy);
    gates_free(&side->gates);
}

static const char *copy(const struct gate_comparison *comparison, const char *text)
{
    return text ? arena_copy(comparison->arena, str_of(text)).ptr : NULL;
}

/* `change` gives the step. Adds nothing if the values are the same. */
static void add(const struct gate_comparison *comparison, struct gate_change change,
                const char *gate, const char *before, const char *after, bool is_loosened)
{
    if (str_equal(str_of(before), str_of(after)))
        return;
    change.gate = gate;
    change.before = copy(comparison, before);
    change.after = copy(comparison, after);
    change.is_loosened = is_loosened;
    VECTOR_PUSH(&comparison->set_diff->gates, change);
}

/* ---- One step ---- */

/* As in 1h30m; NULL for no time. */
static const char *describe_time(struct arena *arena, int64_t seconds)
{
    const int64_t amounts[] = { seconds / 3600, seconds / 60 % 60, seconds % 60 };
    autobuf text = { 0 };

    for (size_t i = 0; i < COUNT(amounts); i++)
        if (amounts[i])
            buf_format(&text, "%" PRId64 "%c", amounts[i], "hms"[i]);
    return seconds ? arena_copy(arena, buf_str(&text)).ptr : NULL;
}

static const char *describe_failures(struct arena *arena, const struct step_gates *gates)
{
    return arena_format(arena, "%" PRId64 "%s", gates->max_failures,
                        gates->is_percentage && gates->max_failures ? "%" : "")
        .ptr;
}

/* Which of a count and a percentage is higher changes with the size of the step. */
static bool may_allow_more_failures(const struct step_gates *before, const struct step_gates *after)
{
    return after->max_failures >
           (before->is_percentage == after->is_percentage ? before->max_failures : 0);
}

/* Either step may be NO_STEP. */
static void compare_step(const struct gate_comparison *comparison, int step_before, int step_after)
{
    const struct step_gates *before = gates_of_step(&comparison->before.gates, step_before);
    const struct step_gates *after = gates_of_step(&comparison->after.gates, step_after);
    struct arena *arena = comparison->arena;
    struct gate_change step = { .step_before = step_before + 1,
                                .step_after = step_after + 1,
                                .step_name = copy(comparison, text_or(before->name, after->name)) };

    add(comparison, step, "approval", before->needs_approval ? "true" : NULL,
        after->needs_approval ? "true" : NULL, before->needs_approval);
    add(comparison, step, "soak", describe_time(arena, before->soak_seconds),
        describe_time(arena, after->soak_seconds), after->soak_seconds < before->soak_seconds);
    if (step_after == NO_STEP)
        return;
    add(comparison, step, "maxFailures", describe_failures(arena, before),
        describe_failures(arena, after), may_allow_more_failures(before, after));
    /* Past the deadline an Application counts as failed, so the step may pass without it. */
    add(comparison, step, "deadline", describe_time(arena, before->deadline_seconds),
        describe_time(arena, after->deadline_seconds),
        after->deadline_seconds < before->deadline_seconds && after->max_failures > 0);
    if (step_before != NO_STEP)
        add(comparison, step, "name", before->name, after->name, false);
}

/* ---- Which new step is which earlier one ---- */

static const json_t *expressions_of(const struct side *side, int step)
{
    return json_at(json_array_get(side->strategy.steps, (size_t)step), "matchExpressions");
}

static bool select_alike(const struct gate_comparison *comparison, int before, int after)
{
    return json_same(expressions_of(&comparison->before, before),
                     expressions_of(&comparison->after, after));
}

static bool have_one_name(const struct gate_comparison *comparison, int before, int after)
{
    const char *name = gates_of_step(&comparison->before.gates, before)->name;

    return name && str_is(str_of(gates_of_step(&comparison->after.gates, after)->name), name);
}

static bool have_one_position(const struct gate_comparison *comparison UNUSED, int before,
                              int after)
{
    return before == after;
}

/* The annotation goes by position. So a step that is inserted into the strategy alone takes the
 * gates of the next, which only pairing by matchExpressions shows. */
static bool (*const pairings[])(const struct gate_comparison *, int before, int after) = {
    select_alike,
    have_one_name,
    have_one_position,
};

static void compare_steps(const struct gate_comparison *comparison)
{
    int count_before = (int)json_array_size(comparison->before.strategy.steps);
    int count_after = (int)json_array_size(comparison->after.strategy.steps);
    autofree int *partners = xcalloc((size_t)count_before + 1, sizeof(int)); /* from 1; or 0 */
    autofree bool *is_paired = xcalloc((size_t)count_after + 1, sizeof(bool));

    for (size_t i = 0; i < COUNT(pairings); i++) {
        for (int before = 0; before < count_before; before++) {
            for (int after = 0; after < count_after && !partners[before]; after++) {
                if (!is_paired[after] && pairings[i](comparison, before, after)) {
                    partners[before] = after + 1;
                    is_paired[after] = true;
                }
            }
        }
    }
    for (int before = 0; before < count_before; before++)
        compare_step(comparison, before, partners[before] - 1);
    for (int after = 0; after < count_after; after++)
        if (!is_paired[after])
            compare_step(comparison, NO_STEP, after);
}

/* ---- The set ---- */

static void compare_dependencies(const struct gate_comparison *comparison)
{
    const struct gates *before = &comparison->before.gates;
    const struct gates *after = &comparison->after.gates;
    const struct gate_change no_step = { 0 };

    for (size_t i = 0; i < before->depends_on.count; i++)
        if (!dependency_is_listed(after, before->depends_on.items[i]))
            add(comparison, no_step, DEPENDS_ON_ANNOTATION, before->depends_on.items[i], NULL,
                true);
    for (size_t i = 0; i < after->depends_on.count; i++)
        if (!dependency_is_listed(before, after->depends_on.items[i]))
            add(comparison, no_step, DEPENDS_ON_ANNOTATION, NULL, after->depends_on.items[i],
                false);
}

/* An annotation with a mistake stops everything that it gates. So a new mistake loosens nothing,
 * and the end of an earlier one does. */
static void compare_annotation(const struct gate_comparison *comparison, const char *annotation,
                               bool was_bad, bool is_bad,
                               void (*compare)(const struct gate_comparison *))
{
    if (was_bad || is_bad)
        add(comparison, (struct gate_change){ 0 }, annotation, was_bad ? "a mistake" : NULL,
            is_bad ? "a mistake" : NULL, was_bad);
    else
        compare(comparison);
}

void gate_changes_add(struct diff_result *result, const struct diff_input *input)
{
    struct gate_comparison comparison = { .arena = &result->arena, .set_diff = input->set_diff };

    if (input->set_diff->fate == SET_NEW)
        return;
    side_read(&comparison.before, input->earlier_annotations, input->earlier_strategy);
    side_read(&comparison.after, json_at(input->set, "metadata", "annotations"),
              json_at(input->set, "spec", "strategy"));
    compare_annotation(&comparison, ROLLOUT_ANNOTATION, comparison.before.has_bad_steps,
                       comparison.after.has_bad_steps, compare_steps);
    compare_annotation(&comparison, DEPENDS_ON_ANNOTATION, comparison.before.has_bad_dependency,
                       comparison.after.has_bad_dependency, compare_dependencies);
    side_free(&comparison.before);
    side_free(&comparison.after);
}
