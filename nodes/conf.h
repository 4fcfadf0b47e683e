/* Hadoop configuration: the modelled keys (conf_keys.def), parsed once into numbers. */
#ifndef NODES_CONF_H
#define NODES_CONF_H

#include "rpc/heap.h"
#include "rpc/problem.h"
#include "rpc/retry_policy.h"

/* Types, and what conf_get returns for them:
 *   BOOL            0 or 1
 *   PORT_BOOL       the same; `ipc.<port>.REST` overrides `ipc.REST` for that port
 *   COUNT           a 32-bit integer, decimal or 0x
 *   BYTES           a whole number, perhaps with k, m, g, t, p or e for a power of 1024
 *   CHECKSUM        NULL, CRC32 or CRC32C, returned as on the wire: 0, 1 or 2
 *   NAME            any text that is not empty; see conf_text
 *   FRACTION        a Java float, in parts per million; 0 if it is negative
 *   MS, MINUTES     a whole number of that unit, returned in nanoseconds
 *   SUFFIX_SECONDS  seconds, or a whole number with ns, us, ms, s, m, h or d; truncated to
 *                   milliseconds as Hadoop does, and returned in nanoseconds. Its least value is
 *                   in milliseconds
 *   SUFFIX_MS       the same, with milliseconds as the plain unit
 *   RETRY_SPEC      pairs of sleep and count; see conf_retry_spec
 *   FENCING         fencing methods, one per line; see conf_fencing */
typedef enum conf_key {
#define KEY(id, name, type, fallback, least) CONF_##id,
#include "nodes/conf_keys.def"
#undef KEY
    CONF_KEY_COUNT
} conf_key;

typedef enum conf_fence {
    CONF_FENCE_SSH,     /* sshfence: kills a reachable node, and otherwise fails */
    CONF_FENCE_SUCCEED, /* shell, powershell: reports success and does nothing */
    CONF_FENCE_FAIL,
} conf_fence;

typedef struct conf conf;

/* Hadoop's defaults, or a copy of `base` if that is not NULL. It lives until `heap` is swept. */
conf *conf_create(rpc_heap *heap, const conf *base);

typedef enum conf_outcome {
    CONF_SET,
    CONF_IGNORED, /* not a modelled key */
    CONF_REFUSED, /* a bad value; `problem` says why */
} conf_outcome;

conf_outcome conf_set(conf *settings, const char *name, const char *value, rpc_problem *problem);

int64_t conf_get(const conf *settings, conf_key key);
/* For keys without a default: `fallback` if unset. */
int64_t conf_get_or(const conf *settings, conf_key key, int64_t fallback);
/* The trimmed value, lent; NULL if unset. */
const char *conf_text(const conf *settings, conf_key key);
int64_t conf_get_for_port(const conf *settings, conf_key key, uint16_t port);
/* These return how many items there are, and lend them. */
size_t conf_retry_spec(const conf *settings, const rpc_retry_step **steps);
size_t conf_fencing(const conf *settings, const conf_fence **methods);

const char *conf_key_name(conf_key key);

/* Visits each key that has a value, in table order. Fencing methods come without arguments. */
typedef void conf_visitor(void *context, const char *name, const char *value, bool is_default);
void conf_each(const conf *settings, conf_visitor *visit, void *context);

#endif
