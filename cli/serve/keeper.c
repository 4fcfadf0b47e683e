/* The keeper stands between `rpcsim serve` and COMMAND. Every orphan of COMMAND becomes its child,
 * so it can end daemons that have left the process group, even if `rpcsim serve` was killed. */
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/installed.h"
#include "cli/serve/serve.h"

static _Noreturn void give_up(const serving *self)
{
    int error = errno;
    fprintf(stderr, "rpcsim serve: cannot run `%s`: %s\n", self->command[0], strerror(error));
    _exit(error == ENOENT ? NOT_FOUND_STATUS : CANNOT_RUN_STATUS);
}

static _Noreturn void become_command(const serving *self, const sigset_t *mask)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (size_t i = 0; i < WATCHED_SIGNALS; i++)
        if (self->signals[i].signum)
            signal(self->signals[i].signum, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (self->watches_input && !freopen("/dev/null", "r", stdin))
        give_up(self);
    installed_hide_plugins();
    setenv("HADOOP_CONF_DIR", self->directory, true);
    setenv(DIRECTORY_VARIABLE, self->directory, true);
    execvp(self->command[0], self->command);
    give_up(self);
}

/* Reaps orphans too. The group is killed while its leader is still a zombie, so its id cannot have
 * been reused. */
static int await_command(pid_t command)
{
    sigset_t all;
    sigfillset(&all);
    for (;;) {
        int number = sigwaitinfo(&all, NULL);
        if (number > 0 && number != SIGCHLD)
            kill(-command, number == KEEPER_KILL_SIGNAL ? SIGKILL : number);
        if (number == KEEPER_KILL_SIGNAL)
            kill(command, SIGKILL); /* in case it has no group yet */
        siginfo_t ended = {0};
        while (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid) {
            if (ended.si_pid == command) {
                kill(-command, SIGKILL);
                return ended.si_status + (ended.si_code == CLD_EXITED ? 0 : SIGNAL_STATUS_BASE);
            }
            waitpid(ended.si_pid, NULL, 0);
        }
    }
}

/* False if it could end none. The children of those that it ends are its own afterwards. */
static bool end_children(void)
{
    FILE *list = fopen("/proc/thread-self/children", "r");
    if (!list)
        return false;
    bool has_ended_one = false;
    char *word = NULL;
    for (size_t size = 0; getdelim(&word, &size, ' ', list) > 0;) {
        pid_t child = (pid_t)strtol(word, NULL, 10);
        has_ended_one |= child > 0 && kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) > 0;
    }
    free(word);
    fclose(list);
    return has_ended_one;
}

_Noreturn void become_keeper(const serving *self, pid_t parent, const sigset_t *mask)
{
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, KEEPER_KILL_SIGNAL);
    pid_t command = getppid() == parent ? fork() : -1;
    if (command < 0)
        give_up(self);
    if (command == 0)
        become_command(self, mask);
    /* Or the ports of a crashed node would stay open. */
    closefrom(STDERR_FILENO + 1);
    int status = await_command(command);
    while (end_children())
        continue;
    _exit(status);
}
