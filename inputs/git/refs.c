/* The refs of a remote. */
#include "inputs/git/job.h"
#include "inputs/git/kinds.h"
#include "inputs/git/listing.h"

/* Lines are "ID\tNAME". A tag keeps its own ID, which every server gives out, not its commit's. */
static void on_listed(struct git_job *job, const struct process_result *result)
{
    CLEANUP(git_entries_free) struct git_entries refs = { 0 };
    struct str rest = result->output;
    struct str line;

    if (result->status != 0) {
        git_job_recover(job, result);
        return;
    }
    while (str_split(&rest, '\n', &line) && line.len > 0) {
        struct git_entry ref = { .kind = GIT_REF };

        if (!str_split(&line, '\t', &ref.id) || !git_is_id(ref.id, GIT_ID_LENGTH) ||
            !str_split(&line, '\0', &ref.name)) {
            git_job_fail(job, "only repositories with SHA-1 object IDs can be read");
            return;
        }
        if (!str_has_suffix(ref.name, STR("^{}")))
            VECTOR_PUSH(&refs, ref);
    }
    git_job_deliver(job, git_listing_build(&refs));
}

/* Version 0 of the protocol gives all refs in one request, where version 2 takes two. */
static void start(struct git_job *job)
{
    git_job_run(job, &(struct git_command){
                         .argv = ARGS("git", "-c", "protocol.version=0", "ls-remote", GIT_REMOTE),
                         .reach = GIT_ONLINE,
                         .next = on_listed,
                     });
}

static void fetch(struct input *input)
{
    static const struct git_task task = { .start = start };

    git_job_submit(input, &task);
}

const struct input_kind git_refs_input = {
    .name = "git refs", .life = INPUT_POLLED, .fetch = fetch, .release = git_job_release
};
