/* Keeps outside clients from taking the descriptors that the cluster needs to go on. The kernel
 * gives out the lowest free number, so the highest are saved by refusing whoever would get one. */
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sim/over_tcp_internal.h"

enum {
    SAVED_FOR_FILES = 16, /* and for ports that open again, and the control socket */
    MOST_SAVED_FOR_NODES = 256,
};

bool over_tcp_may_connect(over_tcp *self, bool is_outside)
{
    self->is_rationed |= is_outside;
    struct rlimit limit;
    if (!self->is_rationed || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return true;
    rlim_t saved =
        SAVED_FOR_FILES + (is_outside ? RPC_MIN(limit.rlim_cur / 4, MOST_SAVED_FOR_NODES) : 0);
    int lowest_free = eventfd(0, EFD_CLOEXEC);
    if (lowest_free >= 0)
        close(lowest_free);
    bool may = lowest_free >= 0 && (rlim_t)lowest_free + saved < limit.rlim_cur;
    self->network.turned_away += !may;
    return may;
}
