/* What an action does to one process or its machine, and how that is undone. */
#include "sim/strike.h"

/* Multiplied afresh, because dividing a factor back out would round. */
static void update_speed(strike *self, uint32_t node)
{
    sim_injector *injector = self->injector;
    if (!injector->slowdowns)
        injector->slowdowns =
            rpc_alloc(&injector->heap, injector->network->host_count * sizeof(rpc_buffer));
    rpc_buffer *slowdowns = &injector->slowdowns[node];
    if (self->healing)
        sim_pointers_remove(slowdowns, self);
    else
        sim_pointers_add(slowdowns, &injector->heap, self);
    rpc_host *host = sim_host_at(injector, node);
    host->work_ppm = RPC_PPM;
    for (size_t i = 0; i < sim_pointers_count(slowdowns); i++) {
        const strike *each = sim_pointers_at(slowdowns, i);
        host->work_ppm = rpc_scale(host->work_ppm, each->record.fault->factor_ppm);
    }
}

void sim_process_afflict(strike *self, victim *one)
{
    sim_injector *injector = self->injector;
    rpc_host *host = sim_host_at(injector, one->node);
    fault_kind kind = self->record.kind;
    if (kind == FAULT_CRASH || kind == FAULT_POWEROFF) {
        injector->holds_down[one->node]++;
        injector->cluster->stop(injector->cluster, one->node,
                                kind == FAULT_CRASH ? RPC_DEATH_PROCESS : RPC_DEATH_POWER);
    } else if (kind == FAULT_PAUSE && injector->cluster->is_running(injector->cluster, one->node)) {
        rpc_host_freeze(host);
    } else if (kind == FAULT_PAUSE) {
        one->incarnation--; /* there is no process to freeze, and the next must not be thawed */
    } else if (kind == FAULT_SLOW) {
        update_speed(self, one->node);
    } else if (kind == FAULT_SKEW) {
        host->skew_ns += self->record.fault->by_ns;
    } else if (kind == FAULT_CONFIGURE) {
        injector->cluster->configure(injector->cluster, one->node, self->record.fault->edit);
    }
}

void sim_process_relieve(strike *self, const victim *one)
{
    sim_injector *injector = self->injector;
    rpc_host *host = sim_host_at(injector, one->node);
    fault_kind kind = self->record.kind;
    if ((kind == FAULT_CRASH || kind == FAULT_POWEROFF) && --injector->holds_down[one->node] == 0)
        injector->cluster->start(injector->cluster, one->node);
    else if (kind == FAULT_PAUSE && host->incarnation == one->incarnation)
        rpc_host_thaw(host);
    else if (kind == FAULT_SLOW)
        update_speed(self, one->node);
    else if (kind == FAULT_SKEW)
        host->skew_ns -= self->record.fault->by_ns;
}
