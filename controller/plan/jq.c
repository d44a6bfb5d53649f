/* jq.c: the parent's side. A request is two lines of JSON, the expression and the input. The reply
 * is one: an array of paths, or a string that says why the expression does not compile. */
#include "controller/plan/jq.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/bounds.h"
#include "support/clock.h"
#include "support/digest.h"

/* The child limits its own CPU time; this is for one that hangs, or is starved. */
#define REPLY_TIMEOUT_MS 4000
#define BAN_MS (10 * MINUTE_MS)

static struct {
    pid_t pid;
    int socket;
} child;

/* Expressions that passed a limit, so that each Application does not pay for it anew. */
static struct {
    struct digest expression;
    uint64_t until;
} bans[64];
static size_t ban_count;

static int start_child(struct err *err)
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

    int failure = posix_spawn(&child.pid, "/proc/self/exe", &actions, NULL, argv, no_environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        child.pid = 0;
        return err_set(err, "starting jq: %s", strerror(failure));
    }
    child.socket = ends[0];
    return 0;
}

void jq_stop(void)
{
    if (!child.pid)
        return;
    kill(child.pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child.pid, NULL, 0));
    close(child.socket);
    child.pid = 0;
}

static bool wait_for(short events, uint64_t deadline)
{
    struct pollfd target = { .fd = child.socket, .events = events };
    uint64_t now = clock_ms();

    return now < deadline && TEMP_FAILURE_RETRY(poll(&target, 1, (int)(deadline - now))) == 1;
}

static bool exchange(struct str request, struct buf *reply)
{
    enum { CHUNK = 4096 };
    uint64_t deadline = clock_ms() + REPLY_TIMEOUT_MS;

    while (request.len) {
        ssize_t count = wait_for(POLLOUT, deadline) ? send(child.socket, request.ptr, request.len,
                                                           MSG_NOSIGNAL | MSG_DONTWAIT)
                                                    : -1;
        if (count < 0)
            return false;
        request = str_slice(request, count, request.len);
    }
    while (!str_has_suffix(buf_str(reply), STR("\n"))) {
        ssize_t count = wait_for(POLLIN, deadline)
                            ? recv(child.socket, buf_reserve(reply, CHUNK), CHUNK, 0)
                            : -1;

        if (count <= 0 || reply->len > MAX_BODY_BYTES / 64)
            return false;
        buf_advance(reply, count);
    }
    return true;
}

static bool is_banned(struct digest expression)
{
    for (size_t i = 0; i < COUNT(bans); i++)
        if (digest_equal(bans[i].expression, expression) && clock_ms() < bans[i].until)
            return true;
    return false;
}

static int past_limit(struct err *err)
{
    return err_set(err, "passed the limit of %d s of work, %d MiB of memory or 1 MiB of paths",
                   JQ_CPU_SECONDS, JQ_MEMORY_MIB);
}

int jq_find_paths(struct str expression, const json_t *input, json_t **out, struct err *err)
{
    struct digest digest = digest_of(expression);
    json_auto_t *answer = NULL;
    autobuf request = { 0 };
    autobuf reply = { 0 };

    if (is_banned(digest))
        return past_limit(err);
    if (child.pid && waitpid(child.pid, NULL, WNOHANG) != 0) {
        close(child.socket);
        child.pid = 0;
    }
    if (!child.pid && start_child(err) < 0)
        return -1;

    json_write_string(&request, expression);
    buf_add_char(&request, '\n');
    json_write(&request, input);
    buf_add_char(&request, '\n');
    if (!exchange(buf_str(&request), &reply)) {
        jq_stop();
        bans[ban_count % COUNT(bans)].expression = digest;
        bans[ban_count++ % COUNT(bans)].until = clock_ms() + BAN_MS;
        return past_limit(err);
    }
    if (json_parse(buf_str(&reply), &answer, err) < 0)
        return -1;
    if (json_is_string(answer))
        return err_set(err, "%s", json_text(answer));
    *out = STEAL(answer);
    return 0;
}
