#include "controller/io/compare_queue.h"

#include "support/pool.h"
#include "support/timer.h"

enum { LANE_IN_ORDER, LANE_URGENT, LANES };
enum { TURN_MS = 100, GIVE_WAY_MS = 250, COMPARISONS_PER_TURN = 128 };

_Static_assert((int)LANES <= (int)JQ_PROCESSES, "each lane needs a jq process");

struct compare_turn {
    struct io *io;
    struct compare_runner *runner; /* NULL once cancelled */
    TAILQ_ENTRY(compare_turn) link;
    struct pool_job *job; /* NULL while it waits for a lane */
    struct timer *timer;  /* while it has the urgent lane */
    bool has_given_way;

    /* The pool's thread has these while there is a `job`. */
    bool stop;
    struct set_policy policy; /* only what change_make() reads */
    json_t *schema;
    struct jq_account jq;
    struct app_comparison *comparisons[COMPARISONS_PER_TURN];
    size_t count;
    size_t done;
    uint64_t took_ms;
};

struct compare_queue {
    TAILQ_HEAD(turn_list, compare_turn) waiting;
    bool is_busy[LANES];
};

struct compare_queue *compare_queue_open(void)
{
    struct compare_queue *queue = xcalloc(1, sizeof(*queue));

    TAILQ_INIT(&queue->waiting);
    return queue;
}

void compare_queue_close(struct compare_queue *queue)
{
    free(queue);
}

static void turn_free(struct compare_turn *turn)
{
    for (size_t i = 0; i < turn->count; i++)
        comparison_free(turn->comparisons[i]);
    timer_close(turn->timer);
    set_policy_free(&turn->policy);
    json_decref(turn->schema);
    turn->io->passes--;
    free(turn);
}

/* On the pool. After an interruption it goes on with the comparison that was cut short. */
static void compare_some(void *arg)
{
    struct compare_turn *turn = arg;
    struct comparer comparer = { &turn->policy, turn->schema, &turn->jq.callback };
    uint64_t started_at = clock_ms();

    while (turn->done < turn->count && turn->took_ms < TURN_MS) {
        struct jq_account earlier = turn->jq;

        comparison_run(turn->comparisons[turn->done], &comparer);
        if (__atomic_load_n(&turn->stop, __ATOMIC_RELAXED)) {
            turn->jq = earlier;
            return;
        }
        turn->done++;
        turn->took_ms = clock_ms() - started_at;
    }
}

/* An entry may have changed meanwhile. examine() sees whether the result is still of use. */
static void hand_over_results(struct compare_runner *runner, struct compare_turn *turn)
{
    for (size_t i = 0; i < turn->done; i++) {
        struct plan_entry *entry = entries_find(runner->entries, turn->comparisons[i]->live->key);

        if (!entry)
            continue;
        comparison_free(entry->comparison);
        entry->comparison = STEAL(turn->comparisons[i]);
        entry->comparison->done_at = clock_ms();
        entries_mark(runner->entries, entry);
    }
}

static void fill_lanes(struct compare_queue *queue);

static void on_compared(void *arg)
{
    struct compare_turn *turn = arg;
    struct compare_runner *runner = turn->runner;
    struct compare_queue *queue = turn->io->compare_queue;

    queue->is_busy[turn->jq.process] = false;
    if (runner) {
        hand_over_results(runner, turn);
        runner->turn = NULL;
        runner->jq = turn->jq;
        runner->urgency =
            turn->has_given_way || turn->took_ms >= TURN_MS || turn->count == COMPARISONS_PER_TURN
                ? URGENCY_SLOW
                : URGENCY_USUAL;
        runner->on_end(runner->arg);
    }
    turn_free(turn);
    fill_lanes(queue);
}

static struct compare_turn *next_turn(struct compare_queue *queue, size_t lane)
{
    struct compare_turn *chosen = TAILQ_FIRST(&queue->waiting);

    if (lane == LANE_IN_ORDER)
        return chosen;
    for (struct compare_turn *turn = chosen; turn; turn = TAILQ_NEXT(turn, link))
        if (turn->runner->urgency != URGENCY_SLOW &&
            turn->runner->urgency >= chosen->runner->urgency)
            chosen = turn;
    return chosen;
}

/* One expression may run for a second. The turn keeps its results, and its set asks again. */
static void on_overdue(void *arg)
{
    struct compare_turn *turn = arg;
    const struct compare_turn *next = next_turn(turn->io->compare_queue, LANE_URGENT);

    if (!turn->runner)
        return;
    if (!next || next->runner->urgency != URGENCY_EDITED) {
        timer_start(turn->timer, TURN_MS);
        return;
    }
    turn->has_given_way = true;
    pool_cancel(turn->job);
}

static void fill_lanes(struct compare_queue *queue)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        struct compare_turn *turn = queue->is_busy[lane] ? NULL : next_turn(queue, lane);

        if (!turn)
            continue;
        TAILQ_REMOVE(&queue->waiting, turn, link);
        queue->is_busy[lane] = true;
        turn->jq.process = lane;
        turn->jq.stop = &turn->stop;
        turn->job = pool_submit(turn->io->loop, compare_some, on_compared, turn, &turn->stop);
        if (lane == LANE_URGENT) {
            turn->timer = timer_open(turn->io->loop, on_overdue, turn);
            timer_start(turn->timer, GIVE_WAY_MS);
        }
    }
}

void compare_request(struct compare_runner *runner, const struct planner *planner)
{
    const struct set_policy *policy = planner->policy;
    struct plan_entry *entry = LIST_FIRST(&runner->entries->with_action[ACTION_COMPARING]);

    if (runner->turn || !entry)
        return;

    struct compare_turn *turn = xmalloc(sizeof(*turn));
    *turn = (struct compare_turn){
        .io = runner->io,
        .runner = runner,
        .policy = { .options = policy->options,
                    .owners = interned_ref(policy->owners),
                    .preserved_fields = json_share(policy->preserved_fields),
                    .ignored = json_share(policy->ignored) },
        .schema = json_share(planner->catalog->schema),
        .jq = runner->jq,
    };
    for (; entry && turn->count < COMPARISONS_PER_TURN; entry = LIST_NEXT(entry, link)) {
        const struct cached_app *live = app_cache_get(planner->cache, entry->key);

        if (live && entry->desired)
            turn->comparisons[turn->count++] = comparison_create(policy, entry->desired, live);
        else
            entries_mark(runner->entries, entry);
    }
    runner->turn = turn;
    runner->io->passes++;
    TAILQ_INSERT_TAIL(&runner->io->compare_queue->waiting, turn, link);
    fill_lanes(runner->io->compare_queue);
}

void compare_reset(struct compare_runner *runner)
{
    struct compare_turn *turn = STEAL(runner->turn);
    struct plan_entry *entry;

    map_foreach(&runner->entries->by_key, entry)
        comparison_free(STEAL(entry->comparison));
    runner->jq = jq_account_new();
    runner->urgency = runner->entries->results ? URGENCY_EDITED : URGENCY_USUAL;
    if (turn && turn->job) {
        turn->runner = NULL;
        if (!turn->has_given_way)
            pool_cancel(turn->job);
    } else if (turn) {
        TAILQ_REMOVE(&runner->io->compare_queue->waiting, turn, link);
        turn_free(turn);
    }
}
