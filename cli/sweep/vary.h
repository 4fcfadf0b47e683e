/* --vary: keys with several values each. A setting is one value for every key. */
#ifndef CLI_SWEEP_VARY_H
#define CLI_SWEEP_VARY_H

#include "reports/store.h"

enum {
    VARY_MAX_SETTINGS = 256,
    VARY_MAX_KEYS = 8, /* each has two values or more */
};

typedef struct vary_axis {
    const char *key;
    const char **values;
    size_t value_count;
} vary_axis;

/* Zeroed, it has one setting, which changes nothing. */
typedef struct vary {
    vary_axis axes[VARY_MAX_KEYS];
    size_t key_count;
} vary;

/* Takes KEY=V1,V2 and copies it to `heap`. Returns what is wrong with it, or NULL. */
const char *vary_add(vary *self, const char *argument, rpc_heap *heap);
/* The varied key that this KEY=VALUE of --set names too, or NULL. */
const char *vary_find_key(const vary *self, const char *assignment);
size_t vary_setting_count(const vary *self);
/* Settings count from 0, and the last key changes fastest. After the last comes the first again,
 * so a scenario's place in a scenario_set will do. */
store_varied vary_value(const vary *self, size_t setting, size_t key_index);
/* The same as KEY=VALUE. */
char *vary_assignment(const vary *self, size_t setting, size_t key_index, rpc_heap *heap);

#endif
