#include "cli/diff/unshown.h"

#include "cli/diff/diff_inputs.h"
#include "support/map.h"

struct skipped_set {
    struct digest content;
    struct file_name name;
    const char *advice;
};

static void add_skipped(struct map *by_content, struct arena *arena, struct skipped_set set)
{
    struct skipped_set *kept = arena_alloc(arena, sizeof(*kept));

    *kept = set;
    map_put(by_content, digest_str(&kept->content), kept);
}

static void find_skipped(struct map *by_content, struct arena *arena,
                         const struct documents *documents)
{
    automap by_key = { 0 };

    for (size_t i = 0; i < documents->problems.count; i++) {
        const struct file_problem *problem = &documents->problems.items[i];

        if (problem->kind == PROBLEM_UNRENDERED)
            add_skipped(by_content, arena,
                        (struct skipped_set){ problem->content, problem->name,
                                              "compare the rendered outputs with --base" });
    }
    for (size_t i = 0; i < documents->sets.count; i++) {
        const struct document *set = &documents->sets.items[i];
        const struct document *replaced = map_put(&by_key, diff_input_key(arena, set), (void *)set);

        /* A file that is itself a later PATH is meant to replace it. */
        if (replaced && *set->file->relative_name)
            add_skipped(
                by_content, arena,
                (struct skipped_set){ digest_of_json(replaced->object),
                                      { replaced->file->name, replaced->file->relative_name },
                                      "a later set has its name, so give the folders of different "
                                      "installations apart" });
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct skipped_set *const *)a)->name.shown,
                  (*(struct skipped_set *const *)b)->name.shown);
}

/* `named` holds the files that have their message. */
static void add_unmatched(struct warnings *unshown, const struct map *side, const struct map *other,
                          struct map *named)
{
    autofree struct skipped_set **sets = map_values(side);

    qsort(sets, side->count, sizeof(void *), compare_names);
    for (struct skipped_set **set = sets; *set; set++) {
        if (!map_get(other, digest_str(&(*set)->content)) &&
            !map_put(named, str_of((*set)->name.relative), *set))
            warnings_add(unshown, "the set in %s has changed, and what that does is not shown; %s",
                         (*set)->name.shown, (*set)->advice);
    }
}

void unshown_add_skipped_sets(struct warnings *unshown, const struct documents *now,
                              const struct documents *earlier)
{
    autoarena arena = { 0 };
    automap new_sets = { 0 };
    automap earlier_sets = { 0 };
    automap named = { 0 };

    find_skipped(&new_sets, &arena, now);
    find_skipped(&earlier_sets, &arena, earlier);
    add_unmatched(unshown, &new_sets, &earlier_sets, &named);
    add_unmatched(unshown, &earlier_sets, &new_sets, &named);
}
