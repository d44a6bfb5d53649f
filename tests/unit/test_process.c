#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

#include "support/process.h"
#include "tests/unit/loop.h"

struct outcome {
    struct process *process;
    bool done;
    int status;
    struct buf failure;
    struct buf output;
    struct buf errors;
};

static void outcome_free(struct outcome *outcome)
{
    buf_free(&outcome->failure);
    buf_free(&outcome->output);
    buf_free(&outcome->errors);
}
#define autooutcome CLEANUP(outcome_free) struct outcome

static void on_done(const struct process_result *result, void *arg)
{
    struct outcome *outcome = arg;

    outcome->done = true;
    outcome->status = result->status;
    buf_add(&outcome->failure, str_of(result->failure));
    buf_add(&outcome->output, result->output);
    buf_add(&outcome->errors, result->errors);
}

static void run(const char *script, struct process_request request, struct outcome *outcome)
{
    const char *const shell[] = { "sh", "-c", script, NULL };
    const char *const env[] = { "PATH=/usr/bin:/bin", "GIVEN=yes", NULL };

    request.argv = request.argv ? request.argv : shell;
    request.env = env;
    outcome->process = process_start(uv_default_loop(), &request, on_done, outcome);
    assert_false(outcome->done);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void assert_gone(const struct buf *printed_pid)
{
    int64_t pid = 0;

    assert_true(str_to_int(str_trim(buf_str(printed_pid)), &pid));
    assert_int_equal(kill((pid_t)pid, 0), -1);
    assert_int_equal(errno, ESRCH);
}

TEST(gets_only_what_it_is_given)
{
    autooutcome outcome = { 0 };

    setenv("WITHHELD", "no", 1);
    run("echo $GIVEN$WITHHELD $PWD; cat; echo oops >&2; exit 3",
        (struct process_request){ .directory = "/usr", .input = STR("fed") }, &outcome);
    assert_string_equal(buf_text(&outcome.output), "yes /usr\nfed");
    assert_string_equal(buf_text(&outcome.errors), "oops\n");
    assert_string_equal(buf_text(&outcome.failure), "");
    assert_int_equal(outcome.status, 3);
}

TEST(a_missing_program_fails_from_the_loop)
{
    autooutcome outcome = { 0 };

    run(NULL, (struct process_request){ .argv = (const char *const[]){ "no-such", NULL } },
        &outcome);
    assert_string_equal(buf_text(&outcome.failure),
                        "no-such: cannot be run: no such file or directory");
    assert_int_equal(outcome.status, -1);
}

TEST(endless_output_is_stopped)
{
    autooutcome outcome = { 0 };

    run("yes", (struct process_request){ .max_output = 100000 }, &outcome);
    assert_string_equal(buf_text(&outcome.failure), "sh: wrote more than 100000 bytes");
}

TEST(only_the_end_of_the_errors_is_kept)
{
    autooutcome outcome = { 0 };

    run("seq 100000 >&2", (struct process_request){ 0 }, &outcome);
    assert_int_equal(outcome.errors.len, 16 << 10);
    assert_true(str_has_suffix(buf_str(&outcome.errors), STR("\n100000\n")));
}

TEST(a_time_out_kills)
{
    autooutcome outcome = { 0 };

    run("sleep 600", (struct process_request){ .timeout_ms = 50 }, &outcome);
    assert_string_equal(buf_text(&outcome.failure), "sh: timed out after 0.05s");
}

TEST(what_it_leaves_behind_is_killed)
{
    autooutcome outcome = { 0 };

    run("sleep 600 & echo $!", (struct process_request){ 0 }, &outcome);
    assert_int_equal(outcome.status, 0);
    assert_gone(&outcome.output);
}

static void cancel_on_output(struct str piece, void *arg)
{
    struct outcome *outcome = arg;

    buf_add(&outcome->output, piece);
    process_cancel(outcome->process);
}

TEST(cancelling_kills_the_group_in_silence)
{
    autooutcome outcome = { 0 };

    run("sleep 600 & echo $!; wait", (struct process_request){ .on_output = cancel_on_output },
        &outcome);
    assert_false(outcome.done);
    assert_gone(&outcome.output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        loop_test(gets_only_what_it_is_given),
        loop_test(a_missing_program_fails_from_the_loop),
        loop_test(endless_output_is_stopped),
        loop_test(only_the_end_of_the_errors_is_kept),
        loop_test(a_time_out_kills),
        loop_test(what_it_leaves_behind_is_killed),
        loop_test(cancelling_kills_the_group_in_silence),
    };

    /* Orphans come to us, as they do to a container's first process. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
