/* The listing of a commit. */
#include "inputs/git/fetch.h"
#include "inputs/git/kinds.h"
#include "inputs/git/listing.h"

static void on_listed(struct git_job *job, const struct process_result *result)
{
    CLEANUP(git_entries_free) struct git_entries entries = { 0 };
    struct str rest = result->output;
    struct git_entry entry;
    struct str line;
    struct err err;

    if (result->status != 0 || result->errors.len > 0) {
        git_job_recover(job, result);
        return;
    }
    while (str_split(&rest, '\0', &line) && line.len > 0) {
        if (git_entry_parse(line, &entry, &err) < 0) {
            git_job_fail(job, "%s", err.text);
            return;
        }
        VECTOR_PUSH(&entries, entry);
    }
    git_job_deliver(job, json_pack("{sO so}", "commit", json_at(job->notes, "commit"), "listing",
                                   git_listing_build(&entries)));
}

static void list(struct git_job *job)
{
    git_job_run(job, &(struct git_command){
                         .argv = ARGS("git", "ls-tree", "-r", "-z", "--full-tree",
                                      json_text_at(job->notes, "commit")),
                         .next = on_listed,
                     });
}

static void start(struct git_job *job)
{
    git_fetch_commit(job, GIT_TIP, list);
}

static void fetch(struct input *input)
{
    static const struct git_task task = { .start = start, .uses_store = true };

    git_job_submit(input, &task);
}

const struct input_kind git_commit_input = {
    .name = "git commit", .life = INPUT_CONSTANT, .fetch = fetch, .release = git_job_release
};
