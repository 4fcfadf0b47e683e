/* `chaos`, between reading it (chaos.c) and drawing its faults (chaos_draw.c). */
#ifndef SCENARIOS_ENGINE_LOAD_CHAOS_H
#define SCENARIOS_ENGINE_LOAD_CHAOS_H

#include "scenarios/engine/load/draft.h"

/* Nodes of one group that chaos may strike. */
typedef struct chaos_target {
    const node_group *group;
    fault_range range;
    unsigned kinds;    /* the set of actions that can strike them */
    name_list methods; /* those that they get in this scenario; the workloads' come first */
    size_t workload_method_count;
} chaos_target;

typedef struct chaos_plan {
    int64_t fault_count;
    unsigned kinds; /* a set of actions, each of which can strike some target */
    int64_t from_ms;
    int64_t until_ms;
    const chaos_target *targets;
    size_t target_count;
    bool strikes_racks; /* not if `nodes` limits it, since a rack may hold others */
} chaos_plan;

/* A YAML list of the seed's faults, which ends with the one that heals them. */
const char *chaos_draw(loader *self, const chaos_plan *plan);

#endif
