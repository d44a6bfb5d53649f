/* jq.c: the parent's side. A request is two lines of JSON, the expression and the input. The reply
 * is one: an array of paths, or a string that says why the expression does not compile. */
#include "controller/io/jq.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/bounds.h"
#include "support/clock.h"

/* The child limits its own CPU time; this is for one that hangs, or is starved. */
#define REPLY_TIMEOUT_MS (30 * SECOND_MS)
/* A child that is stopped loses what it has compiled, so a quick answer is waited for. */
#define STOP_CHECK_MS 100
#define BAR_MS (10 * MINUTE_MS)

/* Of the child's CPU time. The debt leaves room to compile some dozens of expressions. */
enum { MAX_DEBT_US = 2000000, CREDIT_US_PER_APPLICATION = 10000, CREDIT_US_PER_MS = 20 };

static struct child {
    pid_t pid;
    int socket;
} children[JQ_PROCESSES];

static int start_child(struct child *child, struct err *err)
{
    char *const argv[] = { "appsetd", JQ_WORKER_ARGUMENT, NULL };
    char *const no_environment[] = { NULL };
    posix_spawn_file_actions_t actions;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return err_set(err, "starting jq: %s", strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

    int failure = posix_spawn(&child->pid, "/proc/self/exe", &actions, NULL, argv, no_environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        child->pid = 0;
        return err_set(err, "starting jq: %s", strerror(failure));
    }
    child->socket = ends[0];
    return 0;
}

static void stop_child(struct child *child)
{
    if (!child->pid)
        return;
    kill(child->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
    close(child->socket);
    child->pid = 0;
}

void jq_stop(void)
{
    for (size_t i = 0; i < COUNT(children); i++)
        stop_child(&children[i]);
}

static bool is_stopped(const struct jq_account *account)
{
    return account->stop && __atomic_load_n(account->stop, __ATOMIC_RELAXED);
}

static bool wait_for(const struct jq_account *account, short events, uint64_t deadline)
{
    struct pollfd target = { .fd = children[account->process].socket, .events = events };

    do {
        if (TEMP_FAILURE_RETRY(poll(&target, 1, STOP_CHECK_MS)) == 1)
            return true;
    } while (clock_ms() < deadline && !is_stopped(account));
    return false;
}

static bool exchange(const struct jq_account *account, struct str request, struct buf *reply)
{
    enum { CHUNK = 4096 };
    const struct child *child = &children[account->process];
    uint64_t deadline = clock_ms() + REPLY_TIMEOUT_MS;

    while (request.len) {
        ssize_t count =
            wait_for(account, POLLOUT, deadline)
                ? send(child->socket, request.ptr, request.len, MSG_NOSIGNAL | MSG_DONTWAIT)
                : -1;
        if (count < 0)
            return false;
        request = str_slice(request, count, request.len);
    }
    while (!str_has_suffix(buf_str(reply), STR("\n"))) {
        ssize_t count = wait_for(account, POLLIN, deadline)
                            ? recv(child->socket, buf_reserve(reply, CHUNK), CHUNK, 0)
                            : -1;

        if (count <= 0 || reply->len > MAX_BODY_BYTES / 64)
            return false;
        buf_advance(reply, count);
    }
    return true;
}

static int64_t child_cpu_us(const struct child *child)
{
    struct timespec used = { 0 };
    clockid_t clock;

    if (clock_getcpuclockid(child->pid, &clock) == 0)
        clock_gettime(clock, &used);
    return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

/* Adds the time that one more Application may take. */
static void credit(struct jq_callback *jq)
{
    struct jq_account *account = (struct jq_account *)jq;
    uint64_t now = clock_ms();
    int64_t earned = (int64_t)(now - account->credited_at) * CREDIT_US_PER_MS;

    account->debt_us = MAX(account->debt_us - earned - CREDIT_US_PER_APPLICATION, 0);
    account->credited_at = now;
}

static int past_limit(struct err *err)
{
    return err_set(err,
                   "passed the limit of %d s of work, %d MiB of memory or 1 MiB of paths, or the "
                   "set's expressions take over %d ms for each Application",
                   JQ_CPU_SECONDS, JQ_MEMORY_MIB, CREDIT_US_PER_APPLICATION / 1000);
}

static int find_paths(struct jq_callback *jq, struct str expression, const json_t *input,
                      json_t **out, struct err *err)
{
    struct jq_account *account = (struct jq_account *)jq;
    struct child *child = &children[account->process];
    json_auto_t *answer = NULL;
    autobuf request = { 0 };
    autobuf reply = { 0 };

    if (is_stopped(account))
        return err_set(err, "cancelled");
    if (clock_ms() < account->barred_until)
        return past_limit(err);
    if (child->pid && waitpid(child->pid, NULL, WNOHANG) != 0) {
        close(child->socket);
        child->pid = 0;
    }
    if (!child->pid && start_child(child, err) < 0)
        return -1;

    json_write_string(&request, expression);
    buf_add_char(&request, '\n');
    json_write(&request, input);
    buf_add_char(&request, '\n');

    int64_t used_before = child_cpu_us(child);
    bool is_answered = exchange(account, buf_str(&request), &reply);
    if (is_answered)
        account->debt_us += child_cpu_us(child) - used_before;
    else
        stop_child(child);
    if (!is_answered || account->debt_us > MAX_DEBT_US) {
        account->debt_us = 0;
        account->barred_until = clock_ms() + BAR_MS;
        return past_limit(err);
    }
    if (json_parse(buf_str(&reply), &answer, err) < 0)
        return -1;
    if (json_is_string(answer))
        return err_set(err, "%s", json_text(answer));
    *out = STEAL(answer);
    return 0;
}

struct jq_account jq_account_new(void)
{
    return (struct jq_account){ .callback = { credit, find_paths } };
}
