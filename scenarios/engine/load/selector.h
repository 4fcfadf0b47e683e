/* The nodes that a fault names: NODE, GROUP, GROUP.active, any of these followed by a helper such
 * as .zkfc, or a list of them. */
#ifndef SCENARIOS_ENGINE_LOAD_SELECTOR_H
#define SCENARIOS_ENGINE_LOAD_SELECTOR_H

#include "scenarios/engine/load/lookup.h"

typedef struct selection {
    fault_targets targets; /* in node order, each range within one group, and none repeated */
    group_list groups;     /* those that the ranges are in, each once */
    const tree *at;
} selection;

selection select_written(loader *self, const tree_entry *entry);
/* One side of `between`, which may also be `rest`. */
fault_targets select_side(loader *self, const tree_entry *entry);
selection select_groups(loader *self, group_list groups, const tree *at);

#define SELECT_REST ((fault_targets){.rest = true, .text = "rest"})

#endif
