#include "cli/init.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void reap(pid_t child)
{
    int status;

    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == child)
            _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
}

static _Noreturn void supervise(pid_t child, const sigset_t *signals)
{
    for (;;) {
        int number = sigwaitinfo(signals, NULL);
        if (number == SIGCHLD)
            reap(child);
        else if (number > 0)
            kill(child, number);
    }
}

int init_fork_if_first(struct err *err)
{
    sigset_t all;
    sigset_t before;

    if (getpid() != 1)
        return 0;

    /* The kernel drops a signal that PID 1 neither handles nor blocks. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t child = fork();
    if (child < 0)
        return err_set(err, "fork: %s", strerror(errno));
    if (child > 0)
        supervise(child, &all);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return 0;
}
