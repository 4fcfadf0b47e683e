/* The built-in invariants; docs/invariants.md says what each one holds. */
#ifndef NODES_INVARIANTS_INVARIANTS_H
#define NODES_INVARIANTS_INVARIANTS_H

#include "nodes/invariant.h"

extern const node_invariant one_active_invariant, no_lost_write_invariant, ran_once_invariant;
extern const node_invariant one_application_invariant, started_once_invariant, recovers_invariant;

/* Sets of masters are bit masks, so those of a group beyond this many are not judged. */
enum {
    JUDGED_MASTERS = 64
};

static inline bool is_judged_master(const node *member)
{
    return (member->group->role->traits & ROLE_MASTER) && member->index < JUDGED_MASTERS;
}

static inline uint64_t master_bit(const node *master)
{
    return UINT64_C(1) << master->index;
}

#endif
