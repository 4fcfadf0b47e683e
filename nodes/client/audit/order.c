/* Each path, and each directory above it, has a fair read/write lock. A turn asks for all of its
 * locks at once, in the log's order, so the oldest turn never waits. */
#include "nodes/client/audit/order.h"

#include <string.h>
#include <sys/queue.h>

typedef struct order_claim {
    struct path_lock *lock;
    order_turn *turn;
    bool is_exclusive;
    STAILQ_ENTRY(order_claim) link;
} order_claim;

typedef struct path_lock {
    rpc_map_entry entry;
    size_t holders;
    bool is_exclusive;
    order_claim *joining; /* of the turn that is joining just now; or NULL */
    STAILQ_HEAD(, order_claim) waiting;
    char path[];
} path_lock;

static void grant(path_order *self, path_lock *lock)
{
    order_claim *claim;
    while ((claim = STAILQ_FIRST(&lock->waiting)) &&
           (!lock->holders || !(lock->is_exclusive || claim->is_exclusive))) {
        STAILQ_REMOVE_HEAD(&lock->waiting, link);
        lock->holders++;
        lock->is_exclusive = claim->is_exclusive;
        if (--claim->turn->waits == 0)
            self->begin(claim->turn);
    }
}

static void claim_path(path_order *self, order_turn *turn, const char *path, size_t length,
                       bool is_exclusive)
{
    path_lock *lock = rpc_map_find(&self->locks, path, length);
    if (!lock) {
        lock = rpc_alloc(self->heap, sizeof *lock + length);
        STAILQ_INIT(&lock->waiting);
        rpc_map_add(&self->locks, self->heap, lock, memcpy(lock->path, path, length), length);
    }
    if (!lock->joining) {
        lock->joining = &turn->claims[turn->claim_count++];
        *lock->joining = (order_claim){.lock = lock, .turn = turn};
        STAILQ_INSERT_TAIL(&lock->waiting, lock->joining, link);
    }
    lock->joining->is_exclusive |= is_exclusive;
}

void order_join(path_order *self, order_turn *turn, const order_path *paths, size_t path_count)
{
    size_t names = 0;
    for (size_t i = 0; i < path_count; i++)
        for (const char *slash = paths[i].path; *slash; slash = strchrnul(slash + 1, '/'))
            names++;
    turn->claims = rpc_alloc(self->heap, names * sizeof *turn->claims);
    for (const order_path *each = paths; each < paths + path_count; each++) {
        for (const char *end = each->path; *end;) {
            end = strchrnul(end + 1, '/');
            size_t length = (size_t)(end - each->path);
            claim_path(self, turn, each->path, length, length == each->changed_bytes);
        }
    }
    turn->waits = turn->claim_count;
    for (size_t i = 0; i < turn->claim_count; i++) {
        turn->claims[i].lock->joining = NULL;
        grant(self, turn->claims[i].lock);
    }
}

void order_leave(path_order *self, order_turn *turn)
{
    for (size_t i = 0; i < turn->claim_count; i++) {
        path_lock *lock = turn->claims[i].lock;
        lock->holders--;
        grant(self, lock);
        if (!lock->holders) {
            rpc_map_remove(&self->locks, lock);
            rpc_free(lock);
        }
    }
    rpc_free(turn->claims);
}
