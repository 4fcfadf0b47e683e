#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/serve/serve.h"

/* Otherwise what is opened next would take the place of a closed standard stream. */
static void fill_standard_streams(void)
{
    int spare;
    do
        spare = open("/dev/null", O_RDWR);
    while (spare >= 0 && spare <= STDERR_FILENO);
    if (spare >= 0)
        close(spare);
}

static bool make_with_parents(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
}

static bool make(serving *self, const char **path)
{
    if (*path)
        return make_with_parents(rpc_copy_text(&self->heap, *path));
    char temporary[PATH_MAX];
    size_t size = sizeof temporary;
    uv_os_tmpdir(temporary, &size);
    char *fresh = rpc_format(&self->heap, "%s/rpcsim-XXXXXX", temporary);
    *path = fresh;
    return mkdtemp(fresh) != NULL;
}

bool directory_take(serving *self, const char *path, rpc_problem *problem)
{
    char absolute[PATH_MAX];
    fill_standard_streams();
    if (!make(self, &path) || !realpath(path, absolute) ||
        (self->directory_fd = open(absolute, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return rpc_fail(problem, RPC_EXIT_MACHINE, "%s: cannot use this directory: %s", path,
                        strerror(errno));
    self->directory = rpc_copy_text(&self->heap, absolute);
    if (flock(self->directory_fd, LOCK_EX | LOCK_NB) != 0)
        return rpc_fail(problem, RPC_EXIT_INPUT,
                        "%s: another cluster is being served from this directory", path);
    return true;
}

struct sockaddr_un directory_socket_address(int directory_fd)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/control.sock",
             directory_fd);
    return address;
}
