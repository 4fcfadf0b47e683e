#include "sim/fault.h"

const char *fault_kind_name(fault_kind kind)
{
    static const char *const names[FAULT_KIND_COUNT] = {
        [FAULT_CRASH] = "crash",
        [FAULT_POWEROFF] = "poweroff",
        [FAULT_PAUSE] = "pause",
        [FAULT_SLOW] = "slow",
        [FAULT_SKEW] = "skew",
        [FAULT_CONFIGURE] = "configure",
        [FAULT_STANDBY] = "standby",
        [FAULT_ACTIVE] = "active",
        [FAULT_OBSERVER] = "observer",
        [FAULT_FAILOVER] = "failover",
        [FAULT_PARTITION] = "partition",
        [FAULT_DELAY] = "delay",
        [FAULT_LOSS] = "loss",
        [FAULT_THROTTLE] = "throttle",
        [FAULT_RESET] = "reset",
        [FAULT_HEAL] = "heal",
        [FAULT_THROW] = "throw",
        [FAULT_HANG] = "hang",
        [FAULT_DROP_REQUEST] = "drop-request",
        [FAULT_DROP_REPLY] = "drop-reply",
        [FAULT_DELAY_REPLY] = "delay-reply",
    };
    return names[kind];
}
