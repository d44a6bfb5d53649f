/* compare_queue.h: runs the comparisons of sets with ignore rules on the thread pool.
 *
 * Sets take turns of about a tenth of a second on two lanes, each with a jq process of its own. One
 * lane serves them in order. The other serves the most urgent, and of those the one that asked
 * last, so that an edit need not wait for hundreds of sets. There a long turn is cut short for an
 * edited set. */
#pragma once
#include "controller/io/io.h"
#include "controller/io/jq.h"
#include "controller/plan/planner.h"

enum urgency {
    URGENCY_SLOW, /* its last turn was a full one */
    URGENCY_USUAL,
    URGENCY_EDITED, /* and has had no turn since */
};

/* One set's turns. Set the first four members, and leave the rest zero. Others only read it. */
struct compare_runner {
    struct io *io;
    struct entries *entries;
    void (*on_end)(
        void *arg); /* the entries that were compared have their results, and are dirty */
    void *arg;

    struct compare_turn *turn; /* that waits or runs, or NULL */
    struct jq_account jq;
    enum urgency urgency;
};

struct compare_queue *compare_queue_open(void);
/* Reset every runner first, and wait until `io->passes` is 0. */
void compare_queue_close(struct compare_queue *queue);

/* Asks for a turn for some of the entries with ACTION_COMPARING, unless the set has one. No entry
 * may be dirty. */
void compare_request(struct compare_runner *runner, const struct planner *planner);
/* The set's definition or the Application schema has changed: drops its turn and its results, and
 * forgets the time that its expressions have taken. */
void compare_reset(struct compare_runner *runner);
