/* Hadoop configuration: the modelled keys (conf_keys.def), parsed once into numbers. */
#ifndef NODES_CONF_H
#define NODES_CONF_H

#include "rpc/heap.h"
#include "rpc/problem.h"
#include "rpc/retry_policy.h"

/* Types, and what conf_get returns for them:
 *   BOOL            0 or 1
 *   COUNT           a 32-bit integer, decimal or 0x
 *   PORT            the same, up to 65535
 *   BYTES           a whole number, perhaps with k, m, g, t, p or e for a power of 1024
 *   CHOICE("a|b=c") one of these names in any letter case, as its index; c is another name for b
 *   CHOICES("a|b")  a list of them, with bit 1 << index set for each; see conf_value
 *   LIST_OF(TYPE)   numbers of that type between commas, perhaps none; see conf_value
 *   NAMES           names between commas, perhaps none; see conf_value
 *   HOSTS           the same, of names, IPv4 addresses and CIDR ranges
 *   NAME_RULES      rules from principals to users; see nodes/security/short_name.h
 *   TEXT            any text, even empty, and not trimmed: an ACL's first space matters
 *   ADDRESS         HOST, HOST:PORT or a URI; its port, or 0. The host is never looked up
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
#define CONF_ROW(scope, id, ...) CONF_##id,
#include "nodes/conf_rows.h"
    CONF_KEY_COUNT
} conf_key;

/* The names that a row of conf_keys.def answers to. */
typedef enum conf_scope {
    CONF_PLAIN,       /* KEY: its own */
    CONF_PORT,        /* PORT_KEY: `ipc.REST`, and `ipc.<port>.REST`, which wins for that port */
    CONF_PORT_ONLY,   /* PORT_ONLY_KEY: the row says `ipc.REST`; only `ipc.<port>.REST` counts */
    CONF_WILD,        /* WILD_KEY: any text in place of its `*` */
    CONF_NAMESERVICE, /* NAMESERVICE_KEY: also NAME.NAMESERVICE, the same key: a run has only one */
    CONF_NAMENODE,    /* NAMENODE_KEY: those, and NAME.NAMESERVICE.NODE, which wins for that node */
    CONF_RESOURCEMANAGER, /* RESOURCEMANAGER_KEY: also NAME.NODE, which wins for that node */
} conf_scope;

/* What a reader or writer of site files must know of a key's type. */
typedef enum conf_kind {
    CONF_KIND_BOOL,
    CONF_KIND_ADDRESS,
    CONF_KIND_CHOICE, /* among what rpcsim models, where Hadoop may take any class */
    CONF_KIND_OTHER,
} conf_kind;

typedef struct conf_value {
    const char *text;
    int64_t number;
    size_t count;             /* of a list's items */
    const char *const *names; /* of NAMES, LIST_OF and CHOICES: each item, trimmed */
    const int64_t *numbers;   /* of LIST_OF and CHOICES */
    const void *items;        /* of RETRY_SPEC and FENCING */
} conf_value;

typedef enum conf_fence {
    CONF_FENCE_SSH,     /* sshfence: kills a reachable node, and otherwise fails */
    CONF_FENCE_SUCCEED, /* shell, powershell: reports success and does nothing */
    CONF_FENCE_FAIL,
    CONF_FENCE_HANG,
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
/* False while it is unset or has its default. */
bool conf_is_stated(const conf *settings, conf_key key);
/* The trimmed value, lent; NULL if unset. */
const char *conf_text(const conf *settings, conf_key key);
/* These lend the value, or else the plain key's, or else the default; NULL if there is none.
 * `part` is what stands for a WILD_KEY's `*`, or a NAMENODE_KEY's node; it may be NULL. */
const conf_value *conf_at(const conf *settings, conf_key key, const char *part);
const conf_value *conf_at_port(const conf *settings, conf_key key, uint16_t port);
/* Visits each port, node or `*` that the key is set for, the latest first. */
typedef void conf_part_visitor(void *context, const char *part, const conf_value *value);
void conf_each_part(const conf *settings, conf_key key, conf_part_visitor *visit, void *context);
/* These return how many items there are, and lend them. */
size_t conf_retry_spec(const conf *settings, const rpc_retry_step **steps);
size_t conf_fencing(const conf *settings, const conf_fence **methods);

const char *conf_key_name(conf_key key);
conf_scope conf_key_scope(conf_key key);
bool conf_key_takes_suffix(conf_key key);
conf_kind conf_key_kind(conf_key key);
/* The key that `name` sets, or CONF_KEY_COUNT. `*part` is its port, node or `*`, in `heap`, or
 * NULL. */
conf_key conf_find(rpc_heap *heap, const char *name, const char **part);

/* Trims in place. */
char *conf_trim(char *text);
/* Configuration.getTrimmedStrings, without empty items. They belong to `heap`. */
size_t conf_split(rpc_heap *heap, const char *text, const char *const **names);

/* Visits each key that has a value, in table order. Fencing methods come without arguments. */
typedef void conf_visitor(void *context, const char *name, const char *value, bool is_default);
void conf_each(const conf *settings, conf_visitor *visit, void *context);

#endif
