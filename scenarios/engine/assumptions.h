/* What a run takes as given: its settings and its service times. */
#ifndef SCENARIOS_ENGINE_ASSUMPTIONS_H
#define SCENARIOS_ENGINE_ASSUMPTIONS_H

#include "nodes/layout.h"
#include "reports/store.h"

void assumptions_stage(store *results, const node_layout *layout, bool uses_default_service_times);

#endif
